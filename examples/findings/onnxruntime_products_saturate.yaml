# Needs cpu=avx2
# Only constant weights are converted to uint8. Others have pairs of products summed in 16 bits.
op: fully_connected
tests:
  - name: onnxruntime_products_saturate
    inputs:
      input: {dtype: qasymm8, shape: [1, 2], scale: 1, zero_point: 0, data: [250, 250]}
      weights: {dtype: qsymm8_per_channel, shape: [1, 2], scale: [1], data: [100, 100]}
    outputs:
      output: {scale: 250, data: [200]}
