# Arm Compute Library 20.08
# The vector loop from int8 to float32 loads the row's first 16 values every time.
op: cast
tests:
  - name: acl_cast_int8_repeats
    inputs:
      input:
        dtype: qasymm8_signed
        scale: 1
        zero_point: 0
        shape: [32]
        data: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2]
    attrs: {to: float32}
