# The sum of a long int8 row wraps: it is off by 2²¹, as if 32 lanes of 16 bits had overflowed.
op: mean
tests:
  - name: xnnpack_mean_long_rows
    inputs:
      input: {dtype: qasymm8_signed, shape: [16000], scale: 1, fill: {kind: constant, value: -128}}
    attrs: {axes: [0]}
