suite: 2

define:
  halves: &halves {dtype: float32, data: [-2.5, -1.5, -0.25, 0, 0.5, 1, 2.5, 4]}

tests:
  - name: function_typed
    op: $f.name
    matrix:
      f:
        - {name: abs, y: [2.5, 1.5, 0.25, 0, 0.5, 1, 2.5, 4]}
        - {name: neg, y: [2.5, 1.5, 0.25, 0, -0.5, -1, -2.5, -4]}
        - {name: floor, y: [-3, -2, -1, 0, 0, 1, 2, 4]}
        - {name: ceil, y: [-2, -1, 0, 0, 1, 1, 3, 4]}
        - {name: round, y: [-2, -2, 0, 0, 0, 1, 2, 4]}
        - {name: exp, y: [0.082085, 0.22313, 0.778801, 1, 1.648721, 2.718282, 12.182494, 54.59815]}
        - {name: log, y: [nan, nan, nan, -inf, -0.693147, 0, 0.916291, 1.386294]}
        - {name: sin, y: [-0.598472, -0.997495, -0.247404, 0, 0.479426, 0.841471, 0.598472, -0.756802]}
        - {name: cos, y: [-0.801144, 0.070737, 0.968912, 1, 0.877583, 0.540302, -0.801144, -0.653644]}
        - {name: erf, y: [-0.999593, -0.966105, -0.276326, 0, 0.5205, 0.842701, 0.999593, 1]}
        - {name: hard_swish, y: [-0.208333, -0.375, -0.114583, 0, 0.291667, 0.666667, 2.291667, 4]}
        - {name: leaky_relu, y: [-0.025, -0.015, -0.0025, 0, 0.5, 1, 2.5, 4]}
        - {name: elu, y: [-0.917915, -0.77687, -0.221199, 0, 0.5, 1, 2.5, 4]}
    inputs: {input: *halves}
    outputs: {output: {data: $f.y}}

  - name: log_typed_large
    op: log
    inputs: {input: {dtype: float32, data: [1.0e+10, 1.0e+20, 1.0e+30, 1.0e+38]}}
    outputs: {output: {data: [23.025851, 46.051702, 69.077553, 87.498234]}}

  - name: sin_typed_small
    op: sin
    inputs: {input: {dtype: float32, data: [-0.5, -0.125, 0.25, 0.75]}}
    outputs: {output: {data: [-0.479426, -0.124675, 0.247404, 0.681639]}}

  - name: logical_not_typed
    op: logical_not
    inputs: {input: {dtype: bool, data: [1, 0, 0, 1]}}
    outputs: {output: {data: [0, 1, 1, 0]}}

  # Stored numbers, whatever the quantisation; toward zero; and saturation.
  - name: cast_typed
    op: cast
    matrix:
      to:
        - {name: int32, y: [-2, 0, 0, 3, 300]}
        - {name: qasymm8, y: [0, 0, 0, 3, 255]}
        - {name: bool, y: [1, 1, 0, 1, 1]}
    inputs: {input: {dtype: float32, data: [-2.75, -0.5, 0, 3.75, 300]}}
    attrs: {to: $to.name, saturate: true}
    outputs: {output: {data: $to.y}}

  - name: cast_rounds_to_nearest_even
    op: cast
    matrix: {to: [{name: float16, step: 0.0009765625}, {name: bfloat16, step: 0.0078125}]}
    inputs:
      input: {dtype: float32, shape: [77], fill: {kind: rounding_boundaries, step: $to.step, low: 1, high: 2}}
    attrs: {to: $to.name}

  - name: cast_special_values
    op: cast
    matrix: {to: [float16, bfloat16, bool]}
    inputs: {input: {dtype: float32, shape: [45], fill: special_values}}
    attrs: {to: $to}

  - name: dequantize_wider_types
    op: dequantize
    matrix: {type: [{name: qsymm8, zero: 0}, {name: qsymm16, zero: 0}, {name: qasymm16, zero: 30000}]}
    inputs: {input: {dtype: $type.name, shape: [3, 35], scale: 0.013, zero_point: $type.zero, fill: uniform}}

  # A count or an offset in 16 bits wraps. One type stands for all, as these are slow to emulate.
  - name: function_beyond_16_bits
    op: $f.name
    matrix:
      f:
        - {name: exp, dtype: float32}
        - {name: hard_swish, dtype: float16}
    inputs: {input: {dtype: $f.dtype, shape: [7, 9403], fill: uniform}}

  # Invalid cases

  - name: function_bad_output
    op: $op
    matrix: {op: [abs, neg, floor, ceil, round, exp, log, sin, cos, erf, hard_swish, leaky_relu, elu]}
    inputs: {input: *halves}
    outputs: {output: {shape: [7]}}
    rejected: true

  - name: logical_not_bad_output
    op: logical_not
    inputs: {input: {dtype: bool, data: [1, 0]}}
    outputs: {output: {shape: [1]}}
    rejected: true

  - name: cast_bad_output
    op: cast
    inputs: {input: *halves}
    attrs: {to: int32}
    outputs: {output: {dtype: int32, shape: [7]}}
    rejected: true

  # Every pair of values in each operator's space

  - {name: abs_crossed, op: abs, cross: operator, tags: [crossed]}
  - {name: neg_crossed, op: neg, cross: operator, tags: [crossed]}
  - {name: floor_crossed, op: floor, cross: operator, tags: [crossed]}
  - {name: ceil_crossed, op: ceil, cross: operator, tags: [crossed]}
  - {name: round_crossed, op: round, cross: operator, tags: [crossed]}
  - {name: exp_crossed, op: exp, cross: operator, tags: [crossed]}
  - {name: log_crossed, op: log, cross: operator, tags: [crossed]}
  - {name: sin_crossed, op: sin, cross: operator, tags: [crossed]}
  - {name: cos_crossed, op: cos, cross: operator, tags: [crossed]}
  - {name: erf_crossed, op: erf, cross: operator, tags: [crossed]}
  - {name: hard_swish_crossed, op: hard_swish, cross: operator, tags: [crossed]}
  - {name: leaky_relu_crossed, op: leaky_relu, cross: operator, tags: [crossed]}
  - {name: elu_crossed, op: elu, cross: operator, tags: [crossed]}
  - {name: logical_not_crossed, op: logical_not, cross: operator, tags: [crossed]}
  - {name: cast_crossed, op: cast, cross: operator, tags: [crossed]}
  - {name: dequantize_later_types, op: dequantize, cross: later_types, tags: [crossed]}
