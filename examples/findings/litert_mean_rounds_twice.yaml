# The zero point is rounded to the output's scale apart from the mean, and both are ties.
op: mean
tests:
  - name: litert_mean_rounds_twice
    inputs:
      input: {dtype: qasymm8_signed, shape: [1, 2, 1, 1], scale: 0.5, zero_point: 127, data: [-30, 0]}
    attrs: {axes: [1, 2], keep_dims: true}
    outputs:
      output: {scale: 1, zero_point: 0, data: [-71]}
