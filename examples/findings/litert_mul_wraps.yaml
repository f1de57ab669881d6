# With a broadcast, the vector loop narrows the product to 16 bits without saturating.
op: mul
tests:
  - name: litert_mul_wraps
    inputs:
      lhs: {dtype: qasymm8, shape: [1], scale: 1, zero_point: 0, data: [200]}
      rhs: {shape: [8], fill: {kind: constant, value: 200}}
