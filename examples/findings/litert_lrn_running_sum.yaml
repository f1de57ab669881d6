# The window's sum slides by adding and subtracting, so it loses what was added beside 1e8.
op: local_response_norm
tests:
  - name: litert_lrn_running_sum
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 3], data: [10000, 1, 1]}
    attrs: {size: 3, bias: 1, alpha: 3, beta: 0.75}
    outputs:
      output: {data: [0.01, 0.000001, 0.43869134]}
