# The int8 kernel rounds the ratio of the lengths to 10 fractional bits. The error grows along the
# row.
op: resize_bilinear
tests:
  - name: litert_resize_drift
    inputs:
      input: {dtype: qasymm8_signed, shape: [1, 1, 2, 1], scale: 1, data: [-128, 127]}
    attrs: {size: [1, 300], align_corners: true}
