# A broadcast of rank 5 is not refused, but only its first slice is computed.
op: div
tests:
  - name: onert_floor_div_rank_five
    inputs:
      lhs: {dtype: int32, shape: [2, 1, 1, 1, 1], data: [4, 6]}
      rhs: {dtype: int32, shape: [1], data: [2]}
    outputs:
      output: {data: [2, 3]}
