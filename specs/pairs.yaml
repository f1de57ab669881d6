suite: 2

tests:
  - name: pair_typed
    op: $f.name
    matrix:
      f:
        - {name: maximum, y: [2, 3, 0.5, 4, 3, 9]}
        - {name: minimum, y: [1, 3, -2, 2, -2, 0.5]}
        - {name: squared_difference, y: [1, 0, 6.25, 4, 25, 72.25]}
        - {name: pow, y: [1, 27, nan, 16, -8, 3]}
        - {name: equal, y: [0, 1, 0, 0, 0, 0]}
        - {name: not_equal, y: [1, 0, 1, 1, 1, 1]}
        - {name: less, y: [1, 0, 1, 0, 1, 0]}
        - {name: less_equal, y: [1, 1, 1, 0, 1, 0]}
        - {name: greater, y: [0, 0, 0, 1, 0, 1]}
        - {name: greater_equal, y: [0, 1, 0, 1, 0, 1]}
    inputs:
      lhs: {dtype: float32, data: [[1, 3, -2], [4, -2, 9]]}
      rhs: {data: [2, 3, 0.5]}
    outputs: {output: {data: $f.y}}

  - name: logic_typed
    op: $f.name
    matrix: {f: [{name: logical_and, y: [0, 0, 0, 1]}, {name: logical_or, y: [0, 1, 1, 1]}]}
    inputs:
      lhs: {dtype: bool, data: [[0], [1]]}
      rhs: {data: [0, 1]}
    outputs: {output: {data: $f.y}}

  # The stored values are in another order than the real ones.
  - name: comparison_of_other_quantisations
    op: $f.name
    matrix: {f: [{name: equal, y: [0, 1, 0]}, {name: less, y: [1, 0, 0]}]}
    inputs:
      lhs: {dtype: qasymm8, scale: 1, zero_point: 128, data: [129, 130, 131]}
      rhs: {scale: 2, zero_point: 200, data: [201]}
    outputs: {output: {data: $f.y}}

  # A common scale that is too coarse makes neighbours equal.
  - name: comparison_of_fine_scales
    op: $op
    matrix: {op: [equal, less], dtype: [qasymm8, qasymm8_signed], scale: [0.001, 0.003]}
    inputs:
      lhs: {dtype: $dtype, shape: [77], scale: 0.001, fill: {kind: uniform, low: 0, high: 7}}
      rhs: {shape: [77], scale: $scale, fill: {kind: uniform, low: 0, high: 3}}

  - name: select_typed
    op: select
    inputs:
      condition: {dtype: bool, data: [1, 0, 1]}
      on_true: {dtype: float32, data: [[1, 2, 3], [4, 5, 6]]}
      on_false: {dtype: float32, data: [[-1], [-2]]}
    outputs: {output: {data: [1, -1, 3, 4, -2, 6]}}

  - name: select_typed_same_shapes
    op: select
    inputs:
      condition: {dtype: bool, data: [1, 0, 1]}
      on_true: {dtype: float32, data: [1, 2, 3]}
      on_false: {dtype: float32, data: [-1, -2, -3]}
    outputs: {output: {data: [1, -2, 3]}}

  # A count or an offset in 16 bits wraps. One type stands for all, as these are slow to emulate.
  - name: pair_beyond_16_bits
    op: $op
    matrix: {op: [maximum, less]}
    inputs:
      lhs: {dtype: float32, shape: [7, 9403], fill: uniform}
      rhs: {shape: [7, 9403], fill: uniform}

  # Invalid cases

  - name: pair_bad_shapes
    op: $op
    matrix: {op: [maximum, minimum, squared_difference, pow]}
    inputs: &clashing
      lhs: {dtype: float32, shape: [2, 3], fill: uniform}
      rhs: {shape: [2], fill: uniform}
    rejected: true

  - name: comparison_bad_shapes
    op: $op
    matrix: {op: [equal, not_equal, less, less_equal, greater, greater_equal]}
    inputs: *clashing
    outputs: {output: {dtype: bool}}
    rejected: true

  - name: logic_bad_shapes
    op: $op
    matrix: {op: [logical_and, logical_or]}
    inputs:
      lhs: {dtype: bool, shape: [2, 3], fill: uniform}
      rhs: {shape: [2], fill: uniform}
    rejected: true

  - name: select_bad_shapes
    op: select
    inputs:
      condition: {dtype: bool, shape: [4], fill: uniform}
      on_true: {dtype: float32, shape: [2, 3], fill: uniform}
      on_false: {dtype: float32, shape: [2, 3], fill: uniform}
    outputs: {output: {dtype: float32, shape: [2, 3]}}
    rejected: true

  # Every pair of values in each operator's space

  - {name: maximum_crossed, op: maximum, cross: operator, tags: [crossed]}
  - {name: minimum_crossed, op: minimum, cross: operator, tags: [crossed]}
  - {name: squared_difference_crossed, op: squared_difference, cross: operator, tags: [crossed]}
  - {name: pow_crossed, op: pow, cross: operator, tags: [crossed]}
  - {name: equal_crossed, op: equal, cross: operator, tags: [crossed]}
  - {name: not_equal_crossed, op: not_equal, cross: operator, tags: [crossed]}
  - {name: less_crossed, op: less, cross: operator, tags: [crossed]}
  - {name: less_equal_crossed, op: less_equal, cross: operator, tags: [crossed]}
  - {name: greater_crossed, op: greater, cross: operator, tags: [crossed]}
  - {name: greater_equal_crossed, op: greater_equal, cross: operator, tags: [crossed]}
  - {name: logical_and_crossed, op: logical_and, cross: operator, tags: [crossed]}
  - {name: logical_or_crossed, op: logical_or, cross: operator, tags: [crossed]}
  - {name: select_crossed, op: select, cross: operator, tags: [crossed]}
