op: transpose_conv_2d
suite: 2

tests:
  - name: transpose_conv_2d_typed
    matrix:
      dtype: [float32, float16]
      case:
        - &valid {name: valid, padding: valid, left: 0, stride: 2, dilation: 1, size: null, values: [1, 2, 13, 20, 30]}
        - {<<: *valid, name: same, padding: same, values: [1, 2, 13, 20]}
        - {<<: *valid, name: same_odd, padding: same, size: [1, 3], values: [2, 13, 20]}
        - {<<: *valid, name: cut, padding: explicit, left: 2, values: [13, 20, 30]}
        - {<<: *valid, name: longer, size: [1, 6], values: [1, 2, 13, 20, 30, 0]}
        - {<<: *valid, name: dilated, stride: 1, dilation: 2, values: [1, 10, 2, 20, 3, 30]}
    inputs:
      input: {dtype: $dtype, shape: [1, 1, 2, 1], data: [1, 10]}
      filter: {shape: [1, 1, 3, 1], data: [1, 2, 3], constant: true}
    attrs:
      padding: $case.padding
      pads: [0, $case.left, 0, 0]
      strides: [1, $case.stride]
      dilations: [1, $case.dilation]
      size: $case.size
    outputs:
      output: {data: $case.values}

  - name: transpose_conv_2d_typed_square
    inputs:
      input: {dtype: float32, shape: [1, 1, 2, 1], data: [1, 10]}
      filter: {shape: [1, 2, 2, 1], data: [1, 2, 3, 4], constant: true}
    outputs:
      output: {data: [1, 12, 20, 3, 34, 40]}

  # The crossed cases have such a filter only as a constant.
  - name: transpose_conv_2d_computed_filter
    matrix:
      groups: [{name: dense, count: 1, channels: 4}, {name: grouped, count: 2, channels: 8}]
      padding: [same, valid]
    inputs:
      input: {dtype: qasymm8_signed, shape: [1, 3, 5, $groups.channels], scale: 0.05, zero_point: -3, fill: uniform}
      filter: {shape: [6, 3, 3, 4], scale: 0.004, zero_point: 0, fill: {kind: uniform, low: -127, high: 127}}
    attrs: {groups: $groups.count, strides: [2, 2], padding: $padding}
    outputs: {output: {scale: 0.1, zero_point: 5}}

  - name: transpose_conv_2d_invalid
    matrix:
      case:
        - {name: depth, depth: 3, size: null, pad: 0, stride: 1}
        - {name: too_large, depth: 2, size: [5, 4], pad: 0, stride: 1}
        - {name: too_small, depth: 2, size: [4, 3], pad: 0, stride: 1}
        - {name: cut_away, depth: 2, size: null, pad: 2, stride: 1}
        - {name: stride, depth: 2, size: null, pad: 0, stride: 0}
    inputs:
      input: {dtype: float32, shape: [1, 2, 2, 2], fill: uniform}
      filter: {shape: [2, 3, 3, $case.depth], fill: uniform, constant: true}
    attrs: {size: $case.size, pads: [$case.pad, 0, $case.pad, 0], strides: [$case.stride, 1]}
    outputs:
      output: {shape: [1, 4, 4, 2]}
    rejected: true

  - {name: transpose_conv_2d_crossed, cross: operator, tags: [crossed]}
