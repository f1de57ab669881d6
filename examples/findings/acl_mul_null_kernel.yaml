# Arm Compute Library 24.11
# On a CPU with SME, such as QEMU's, it calls an SME2 kernel that the build lacks.
op: mul
tests:
  - name: acl_mul_null_kernel
    inputs:
      lhs: {dtype: qasymm8_signed, shape: [1], scale: 0.5, zero_point: 0, data: [2]}
      rhs: {dtype: qasymm8_signed, shape: [1], scale: 0.5, zero_point: 0, data: [3]}
    outputs:
      output: {scale: 1, zero_point: 0}
