# With half-pixel centres, int8 extrapolates before the first pixel where it should repeat it.
op: resize_bilinear
tests:
  - name: onert_resize_extrapolates
    inputs:
      input: {dtype: qasymm8_signed, shape: [1, 1, 2, 1], scale: 1, data: [0, 100]}
    attrs: {size: [1, 4], half_pixel_centers: true}
    outputs:
      output: {data: [0, 25, 75, 100]}
