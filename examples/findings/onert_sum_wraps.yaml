# A requantised sum is cast to 8 bits without a clamp.
op: reduce_sum
tests:
  - name: onert_sum_wraps
    inputs:
      input: {dtype: qasymm8, shape: [2], scale: 1, data: [100, 100]}
    attrs: {axes: [0]}
    outputs:
      output: {scale: 0.5, data: [255]}
