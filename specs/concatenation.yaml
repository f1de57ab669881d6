op: concatenation

define:
  quantised: &quantised
    - {name: qasymm8, low: 0, middle: 128, high: 255, other: 117}
    - {name: qasymm8_signed, low: -128, middle: 0, high: 127, other: -11}
  # Every length to twice an unrolled NEON step, then around the steps of wider vectors.
  lengths: &lengths [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
    23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 48, 63, 64, 65, 129, 259]
  more: &more [0, 36, 40, 47, 49, 66, 95, 96, 97, 127, 128, 200, 255, 256, 257, 391, 515, 1031]
  types: &types
    - {name: float32, scale: null, zero: null}
    - {name: float16, scale: null, zero: null}
    - {name: qasymm8, scale: 0.05, zero: 100}
    - {name: qasymm8_signed, scale: 0.05, zero: -20}
    - {name: int32, scale: null, zero: null}
  tensor: &tensor {dtype: $type.name, scale: $type.scale, zero_point: $type.zero, fill: uniform}

tests:
  - name: concatenation_typed
    matrix: {dtype: [float32, float16, qasymm8, int32]}
    inputs:
      input0: {dtype: $dtype, data: [[1], [2]]}
      input1: {data: [[3, 4], [5, 6]]}
    attrs: {axis: 1}
    outputs:
      output: {shape: [2, 3], data: [1, 3, 4, 2, 5, 6]}

  # Vector tails: one that spills lands on its neighbour.

  - name: concatenation_tails
    matrix: {n: *lengths}
    inputs:
      input0: {dtype: float32, shape: [3, $n], fill: uniform}
      input1: {shape: [3, 2], fill: uniform}
      input2: {shape: [3, $n], fill: uniform}
    attrs: {axis: 1}

  - name: concatenation_axes
    matrix:
      type: *types
      along:
        - {name: first, axis: 0, other: [4, 3, 5, 19]}
        - {name: second, axis: 1, other: [2, 1, 5, 19]}
        - {name: third, axis: 2, other: [2, 3, 2, 19]}
        - {name: last, axis: 3, other: [2, 3, 5, 67]}
        - {name: last_from_end, axis: -1, other: [2, 3, 5, 1]}
        - {name: first_from_end, axis: -4, other: [2, 3, 5, 19]}
    inputs:
      input0: {<<: *tensor, shape: [2, 3, 5, 19]}
      input1: {shape: $along.other, fill: uniform}
    attrs: {axis: $along.axis}

  - name: concatenation_one_input
    matrix: {shape: [[7], [2, 1, 3, 2, 5], [257, 257]]}
    inputs:
      input0: {dtype: float32, shape: $shape, fill: uniform}
    attrs: {axis: 0}

  # As text, input10 comes before input2.
  - name: concatenation_many_inputs
    matrix: {axis: [0, 1]}
    inputs:
      input0: &part {dtype: float32, shape: [2, 3], fill: uniform}
      input1: *part
      input2: *part
      input3: *part
      input4: *part
      input5: *part
      input6: *part
      input7: *part
      input8: *part
      input9: *part
      input10: *part
    attrs: {axis: $axis}

  # Quantisation: each input has its own, which differs from the output's in scale or zero point.

  - name: concatenation_requantised
    matrix: {type: *quantised, axis: [0, 1], scale: [0.13, 0.5, 1.7]}
    inputs:
      input0: {dtype: $type.name, shape: [9, 39], scale: 0.5, zero_point: $type.middle, fill: uniform}
      input1: {shape: [9, 39], scale: 0.5, zero_point: $type.high, fill: uniform}
      input2: {shape: [9, 39], scale: 0.31, zero_point: $type.middle, fill: uniform}
      input3: {shape: [9, 39], scale: 0.77, zero_point: $type.low, fill: uniform}
    attrs: {axis: $axis}
    outputs:
      output: {scale: $scale, zero_point: $type.middle}

  # Libraries have a kernel for each axis of an image.
  - name: concatenation_requantised_images
    matrix: {type: *quantised, axis: [0, 1, 2, 3]}
    inputs:
      input0: {dtype: $type.name, shape: [2, 3, 2, 39], scale: 0.5, zero_point: $type.high, fill: uniform}
      input1: {shape: [2, 3, 2, 39], scale: 0.31, zero_point: $type.middle, fill: uniform}
    attrs: {axis: $axis}
    outputs:
      output: {scale: 0.77, zero_point: $type.middle}

  # A copy keeps every value: NaN, infinities, subnormals, and integers that float32 cannot hold.
  - name: concatenation_special_values
    matrix: {dtype: [float32, float16, int32]}
    inputs:
      input0: {dtype: $dtype, shape: [3, 19], fill: {kind: special_values, every: 2}}
      input1: {shape: [3, 5], fill: {kind: special_values, every: 1}}
    attrs: {axis: 1}

  # All inputs but one are quantised like the output, so that a plain copy is nearly right.
  - name: concatenation_one_unlike
    suite: 2
    matrix:
      dtype: [qasymm8, qasymm8_signed]
      unlike:
        - {name: first_scale, scales: {a: 0.03, b: 0.05, c: 0.05}, zeros: {a: 9, b: 9, c: 9}}
        - {name: middle_zero, scales: {a: 0.05, b: 0.05, c: 0.05}, zeros: {a: 9, b: 40, c: 9}}
        - {name: last_scale, scales: {a: 0.05, b: 0.05, c: 0.03}, zeros: {a: 9, b: 9, c: 9}}
        - {name: last_zero, scales: {a: 0.05, b: 0.05, c: 0.05}, zeros: {a: 9, b: 9, c: 40}}
      axis: [0, 1]
    inputs:
      input0: &alike {dtype: $dtype, shape: [3, 35], fill: uniform, scale: $unlike.scales.a, zero_point: $unlike.zeros.a}
      input1: {<<: *alike, scale: $unlike.scales.b, zero_point: $unlike.zeros.b}
      input2: {<<: *alike, scale: $unlike.scales.c, zero_point: $unlike.zeros.c}
    attrs: {axis: $axis}
    outputs: {output: {scale: 0.05, zero_point: 9}}

  # Invalid cases

  - name: concatenation_bad
    matrix:
      fault:
        - {name: axis, dtype: float32, shape: [2, 4], axis: 2, output: [2, 8]}
        - {name: negative_axis, dtype: float32, shape: [2, 4], axis: -3, output: [2, 8]}
        - {name: other_length, dtype: float32, shape: [3, 4], axis: 1, output: [2, 8]}
        - {name: rank, dtype: float32, shape: [2, 4, 1], axis: 1, output: [2, 8]}
        - {name: type, dtype: int32, shape: [2, 4], axis: 1, output: [2, 8]}
        - {name: output, dtype: float32, shape: [2, 4], axis: 1, output: [2, 7]}
    inputs:
      input0: {dtype: float32, shape: [2, 4], fill: uniform}
      input1: {dtype: $fault.dtype, shape: $fault.shape, fill: uniform}
    attrs: {axis: $fault.axis}
    outputs:
      output: {shape: $fault.output}
    rejected: true

  # The full tier

  - name: concatenation_more_lengths
    tier: full
    matrix: {type: *types, n: *more}
    inputs:
      input0: {<<: *tensor, shape: [3, $n]}
      input1: {shape: [3, 5], fill: uniform}
    attrs: {axis: 1}

  # Every pair of values in the operator's space

  - {name: concatenation_crossed, cross: operator, suite: 2, tags: [crossed]}
