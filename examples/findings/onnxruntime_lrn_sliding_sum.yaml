# The window sum slides by adding and subtracting, so a large value wipes out those after it.
op: local_response_norm
tests:
  - name: onnxruntime_lrn_sliding_sum
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 3], data: [1e4, 1, 1]}
    attrs: {size: 3, alpha: 3, beta: 0.75}
    outputs:
      output: {data: [0.01, 1e-6, 0.43869]}
