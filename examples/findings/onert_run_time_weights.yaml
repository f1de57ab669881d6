# Per-channel weights that are not constant are taken, and then crash the uint8 kernel.
op: conv_2d
tests:
  - name: onert_run_time_weights
    inputs:
      input: {dtype: qasymm8, shape: [1, 1, 1, 1], scale: 1, zero_point: 0, data: [2]}
      filter: {dtype: qsymm8_per_channel, shape: [2, 1, 1, 1], scale: [1, 1], data: [3, 4]}
    outputs:
      output: {data: [6, 8]}
