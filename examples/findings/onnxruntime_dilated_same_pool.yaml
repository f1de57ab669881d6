# SAME padding is worked out from the window before dilation, so the output is too small.
op: max_pool_2d
tests:
  - name: onnxruntime_dilated_same_pool
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 3], data: [1, 2, 3]}
    attrs: {window: [1, 2], dilations: [1, 2], padding: same, layout: nchw}
    outputs:
      output: {data: [2, 3, 2]}
