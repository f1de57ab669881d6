# Pooling whose last window may overhang the image and its padding.
suite: 2

tests:
  - name: average_pool_2d_ceil_typed
    op: average_pool_2d
    matrix:
      case:
        - {name: inside, whole: false, pads: [0, 1, 0, 1], values: [4.5, 9, 15, 18]}
        - {name: whole, whole: true, pads: [0, 1, 0, 1], values: [3, 9, 15, 9]}
        - {name: unpadded, whole: true, pads: [0, 0, 0, 0], values: [6, 12, 16.5]}
        # A fourth window would start in the padding.
        - {name: dropped, whole: true, pads: [0, 0, 0, 2], values: [6, 12, 11]}
    inputs:
      input: {dtype: float32, shape: [1, 1, 6, 1], data: [3, 6, 9, 12, 15, 18]}
    attrs: {window: [1, 3], strides: [1, 2], padding: ceil, pads: $case.pads, count_include_pad: $case.whole}
    outputs:
      output: {data: $case.values}

  - name: max_pool_2d_ceil
    op: max_pool_2d
    cross: pairs
    matrix: &matrix
      dtype: [float32, float16, qasymm8, qasymm8_signed]
      window:
        - {name: 2x2s2, size: [2, 2], strides: [2, 2], pads: [0, 0, 0, 0]}
        - {name: 3x3s2, size: [3, 3], strides: [2, 2], pads: [0, 0, 0, 0]}
        - {name: 3x3s2_padded, size: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1]}
        - {name: 2x4s3_padded, size: [2, 4], strides: [3, 3], pads: [1, 0, 1, 2]}
      layout: [nhwc, nchw]
      h: [2, 5, 6]
      w: [4, 7, 18]
      c: [1, 8, 19]
    inputs: &inputs
      # Quantised values are below zero, so that an overhang that is read as zeros shows.
      input:
        dtype: $dtype
        shape: {n: 2, h: $h, w: $w, c: $c}
        scale: 0.05
        zero_point: 120
        fill: {kind: uniform, low: 1, high: 100}
    attrs: &attrs {window: $window.size, strides: $window.strides, padding: ceil, pads: $window.pads, layout: $layout}

  - name: average_pool_2d_ceil
    op: average_pool_2d
    cross: pairs
    matrix: {<<: *matrix, whole: [false, true]}
    inputs: *inputs
    attrs: {<<: *attrs, count_include_pad: $whole}

  - name: l2_pool_2d_ceil
    op: l2_pool_2d
    cross: pairs
    matrix: {<<: *matrix, dtype: [float32, float16]}
    inputs: *inputs
    attrs: *attrs

  - {name: max_pool_2d_ceil_crossed, op: max_pool_2d, cross: later_types, tags: [crossed]}
  - {name: average_pool_2d_ceil_crossed, op: average_pool_2d, cross: later_types, tags: [crossed]}
  - {name: l2_pool_2d_ceil_crossed, op: l2_pool_2d, cross: later_types, tags: [crossed]}
