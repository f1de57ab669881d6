# Every channel is given the first one's scale.
op: dequantize
tests:
  - name: onert_dequantize_per_channel
    inputs:
      input: {dtype: qsymm8_per_channel, shape: [2], scale: [1, 2], channel_axis: 0, data: [1, 1]}
    outputs:
      output: {data: [1, 2]}
