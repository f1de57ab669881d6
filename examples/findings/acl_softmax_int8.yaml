# Arm Compute Library 20.08, 24.11
# The distance from the maximum saturates at 127.
op: softmax
tests:
  - name: acl_softmax_int8
    inputs:
      input: {dtype: qasymm8_signed, shape: [16], scale: 0.02, zero_point: 0, data: [127, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128]}
