# Arm Compute Library 24.11
# The zero point is added to a saturated int32, which wraps.
op: quantize
tests:
  - name: acl_quantize_wraps
    inputs:
      input: {dtype: float32, shape: [16], data: [1.0e+10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}
    outputs:
      output: {dtype: qasymm8, scale: 1, zero_point: 128}
