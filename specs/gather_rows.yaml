suite: 2
op: gather_rows

tests:
  - name: gather_rows_typed
    inputs:
      input:
        dtype: qasymm4_per_block
        data: [[0, 15, 3, 4], [1, 2, 9, 8]]
        blocks: {size: 2, scales: [1, 2, 0.5, -1], zero_points: [8, 0, 2, 10]}
      indices: {dtype: int32, data: [1, 0]}
    outputs:
      output: {data: [[-0.5, 0, 1, 2], [-8, 7, 6, 8]]}

  # From float16's subnormals to near its largest, and for mxfp4 far past both.
  - name: gather_rows_range_of_scales
    matrix:
      type:
        - {name: q4_0, low: -24, high: 15}
        - {name: q8_0, low: -24, high: 15}
        - {name: q4_k, low: -24, high: 15}
        - {name: q6_k, low: -24, high: 15}
        - {name: mxfp4, low: -120, high: 120}
    inputs:
      input:
        dtype: $type.name
        shape: [32, 256]
        fill: uniform
        blocks: {scales: {kind: wide_range, min_exponent: $type.low, max_exponent: $type.high}}
      indices: {dtype: int32, shape: [32], fill: {kind: ramp, shuffled: true}}

  # A vocabulary has more rows than 16 bits count.
  - name: gather_rows_large_vocabulary
    matrix:
      type:
        - {name: float16, length: 2}
        - {name: bfloat16, length: 2}
        - {name: q4_0, length: 32}
    inputs:
      input: {dtype: $type.name, shape: [66000, $type.length], fill: uniform}
      indices: {dtype: int32, data: [65999, 32768, 65536, 0, 65535]}

  - name: gather_rows_index_past_the_end
    rejected: true
    inputs:
      input: {dtype: q4_0, shape: [3, 32], fill: uniform}
      indices: {dtype: int32, data: [0, 3]}
    outputs: {output: {dtype: float32, shape: [2, 32]}}

  - {name: gather_rows_crossed, cross: operator, tags: [crossed]}
