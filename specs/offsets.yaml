# Images and matrices with more elements than a 16-bit offset reaches. The budget of the crossed
# cases leaves few of these.
suite: 2

define:
  types: &types
    - &float32 {name: float32, fill: exact_sum, weight_fill: exact_sum, zero: null}
    - {<<: *float32, name: float16}
    - &qasymm8 {name: qasymm8, fill: uniform, weight_fill: uniform, zero: 120}
    - {name: qasymm8_signed, fill: uniform, weight_fill: {kind: uniform, low: -127, high: 127}, zero: 0}
  layouts: &layouts [nhwc, nchw]
  tensor: &tensor {dtype: $type.name, scale: 0.05, zero_point: $type.zero, fill: $type.fill}
  image: &image {<<: *tensor, shape: {n: 1, h: 60, w: 70, c: 16}}
  weights: &weights {scale: 0.004, fill: $type.weight_fill, constant: true}
  outputs: &outputs {output: {scale: 0.2, zero_point: $type.zero}}

tests:
  - name: conv_2d_far_offsets
    op: conv_2d
    matrix:
      type: *types
      layout: *layouts
      filter: [{name: 1x1, shape: [16, 1, 1, 16], stride: 1}, {name: 3x3s2, shape: [8, 3, 3, 16], stride: 2}]
    inputs:
      input: *image
      filter: {<<: *weights, shape: $filter.shape}
    attrs: {layout: $layout, padding: same, strides: [$filter.stride, $filter.stride]}
    outputs: *outputs

  - name: depthwise_conv_2d_far_offsets
    op: depthwise_conv_2d
    matrix: {type: *types, layout: *layouts}
    inputs:
      input: *image
      filter: {<<: *weights, shape: [1, 3, 3, 16]}
    attrs: {layout: $layout, padding: same}
    outputs: *outputs

  - name: fully_connected_far_offsets
    op: fully_connected
    matrix:
      type: *types
      large:
        - {name: input, rows: 264, units: 8, depth: 256}
        - {name: weights, rows: 2, units: 264, depth: 256}
        - {name: output, rows: 264, units: 256, depth: 8}
    inputs:
      input: {<<: *tensor, shape: [$large.rows, $large.depth]}
      weights: {<<: *weights, shape: [$large.units, $large.depth]}
    outputs: *outputs

  - name: batch_matmul_far_offsets
    op: batch_matmul
    matrix: {type: *types}
    inputs:
      lhs: {<<: *tensor, shape: [9, 8, 120]}
      rhs: {<<: *weights, shape: [9, 120, 64]}
    outputs: *outputs

  - name: average_pool_2d_far_offsets
    op: average_pool_2d
    <<: &pool
      matrix: {type: *types, layout: *layouts, window: [[2, 2], [3, 3]]}
      inputs: {input: *image}
      attrs: {layout: $layout, window: $window, strides: [2, 2], padding: same}

  - {name: max_pool_2d_far_offsets, op: max_pool_2d, <<: *pool}

  - name: resize_bilinear_far_offsets
    op: resize_bilinear
    matrix: {type: *types, layout: *layouts}
    inputs: {input: *image}
    attrs: {layout: $layout, size: [59, 71]}

  - name: transpose_far_offsets
    op: transpose
    matrix: {type: *types, perm: [[0, 3, 1, 2], [0, 2, 1, 3]]}
    inputs: {input: *image}
    attrs: {perm: $perm}

  - name: space_to_depth_far_offsets
    op: space_to_depth
    <<: &blocks
      matrix: {type: *types, layout: *layouts}
      inputs: {input: *image}
      attrs: {layout: $layout, block_size: 2}

  - {name: depth_to_space_far_offsets, op: depth_to_space, <<: *blocks}

  # More pixels than 16 bits can number, in one channel.
  - name: conv_2d_many_pixels
    op: conv_2d
    <<: &pixels
      matrix: {type: &two_types [*float32, *qasymm8]}
      inputs:
        input: &plane {<<: *tensor, shape: [1, 258, 256, 1]}
        filter: {<<: *weights, shape: [1, 3, 3, 1]}
      attrs: {strides: [2, 2], padding: same}
      outputs: *outputs

  - {name: depthwise_conv_2d_many_pixels, op: depthwise_conv_2d, <<: *pixels}

  - name: average_pool_2d_many_pixels
    op: average_pool_2d
    <<: &pooled_pixels
      matrix: {type: *two_types}
      inputs: {input: *plane}
      attrs: {window: [2, 2], strides: [2, 2]}

  - {name: max_pool_2d_many_pixels, op: max_pool_2d, <<: *pooled_pixels}

  # One row is longer than that.
  - name: resize_bilinear_long_rows
    op: resize_bilinear
    matrix: {type: *types}
    inputs: {input: {<<: *tensor, shape: [1, 2, 520, 128]}}
    attrs: {size: [2, 13]}
