# An int64 index is cut to 32 bits, so 2^32 marks place 0.
op: one_hot
tests:
  - name: litert_one_hot_wide_index
    inputs:
      indices: {dtype: int64, data: [4294967296]}
      on_value: {dtype: float32, data: [1]}
      off_value: {dtype: float32, data: [0]}
    attrs: {depth: 2}
