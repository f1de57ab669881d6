# With no activation, results are still clamped to the finite range.
op: div
tests:
  - name: litert_infinity_clamped
    inputs:
      lhs: {dtype: float32, shape: [1], data: [1]}
      rhs: {dtype: float32, shape: [1], data: [0]}
