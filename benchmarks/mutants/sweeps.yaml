# Cases for confirm.py, where random ones do not reach what an equivalent mutant changes.
tests:
  # Bases of either sign, from subnormal to infinite.
  - name: sweep_powers
    op: local_response_norm
    matrix:
      dtype: [float32, float16]
      beta: [-3, -0.4, 0, 0.05, 1.3, 2, 3]
      bias: [-2, 0.3, 1e30]
      alpha: [-1, 1, 1e20]
      fill:
        - {name: wide, fill: {kind: wide_range, min_exponent: -70, max_exponent: 66}}
        - {name: special, fill: special_values}
    inputs:
      input: {dtype: $dtype, shape: [1, 1, 9, 53], fill: $fill.fill}
    attrs: {size: 1, alpha: $alpha, bias: $bias, beta: $beta}

  # Planes whose first, rough mean is far off.
  - name: sweep_offsets
    op: instance_norm
    matrix:
      layout: [nhwc, nchw]
      w: [2, 3, 7, 37, 1031]
      offset: [0.1, 3.3, 1001, 1234567]
      spread: [1e-9, 0.001, 2]
      epsilon: [1e-12, 1e-5]
    inputs:
      input:
        dtype: float32
        shape: {n: 2, h: 1, w: $w, c: 53}
        fill: {kind: large_offset, offset: $offset, spread: $spread}
    attrs: {layout: $layout, epsilon: $epsilon}

  # Empty and negative windows, with each output size that the arithmetic might arrive at.
  - name: sweep_bad_windows
    op: max_pool_2d
    matrix:
      window: [[1, 0], [1, -1], [1, -2147483648]]
      padding: [valid, same, ceil]
      dilations: [[1, 1], [2, 2]]
      w: {from: 1, to: 6}
    inputs:
      input: {dtype: float32, shape: [1, 2, 2, 3], fill: uniform}
    attrs: {window: $window, padding: $padding, dilations: $dilations}
    outputs:
      output: {shape: [1, 2, $w, 3]}
    rejected: true

  # Negative sizes, with each output length that a slice might take them for.
  - name: sweep_bad_slices
    op: slice
    matrix: {begin: [0, 2, 4, 5], size: [-2, -3, -2147483648], length: {from: 0, to: 4}}
    inputs:
      input: {dtype: float32, shape: [4], fill: uniform}
      begin: {dtype: int32, data: [$begin]}
      size: {dtype: int32, data: [$size]}
    outputs:
      output: {shape: [$length]}
    rejected: true

  # The first peak of the sine, where its series errs most and the bound is tightest.
  - name: sweep_sine_peak
    op: sin
    inputs:
      input: {dtype: float32, shape: [200000], fill: {kind: uniform, low: 1.3, high: 1.8}}

  # Each way for the terms to end within a quad or a vector, and the rows within a tile.
  - name: sweep_depths
    op: fully_connected
    matrix:
      type:
        - {name: float32, scale: null, zero: null, output: null}
        - {name: qasymm8, scale: 0.05, zero: 100, output: 2}
      depth: {from: 1, to: 37}
      rows: [1, 13]
    inputs:
      input: &operand {dtype: $type.name, scale: $type.scale, zero_point: $type.zero,
        shape: [$rows, $depth], fill: uniform}
      weights: {<<: *operand, shape: [27, $depth]}
    outputs:
      output: {scale: $type.output, zero_point: $type.zero}

  # Rows long enough for the sum in fixed point.
  - name: sweep_fixed_point
    op: add
    matrix: {scale: [0.013, 0.1, 0.25, 0.5, 1, 3.9]}
    inputs:
      lhs: {dtype: qasymm8, scale: $scale, zero_point: 128, shape: [20000], fill: uniform}
      rhs: {dtype: qasymm8, scale: 0.5, zero_point: 128, shape: [20000], fill: uniform}
    outputs:
      output: {scale: 1, zero_point: 128}
