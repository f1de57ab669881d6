# Needs cpu=avx2
# The sum of a long int8 row wraps: each 16-bit lane takes twice as many values as it can hold.
op: mean
tests:
  - name: xnnpack_mean_long_rows
    inputs:
      input: {dtype: qasymm8_signed, shape: [16000], scale: 1, fill: {kind: constant, value: -128}}
    attrs: {axes: [0]}
