# The uint8 kernel truncates, so weights that sum to just under 1 darken a flat image.
op: resize_bilinear
tests:
  - name: onert_resize_truncates
    inputs:
      input: {dtype: qasymm8, shape: [1, 2, 2, 1], scale: 1, data: [255, 255, 255, 255]}
    attrs: {size: [3, 3]}
