# The optimiser passes `dilations` on to QLinearAveragePool, which has no such attribute.
op: average_pool_2d
tests:
  - name: onnxruntime_quantised_dilated_pool
    inputs:
      input: {dtype: qasymm8, scale: 1, shape: [1, 1, 1, 3], data: [1, 9, 3]}
    attrs: {window: [1, 2], dilations: [1, 2], layout: nchw}
    outputs:
      output: {data: [2]}
