# The optimised 8-bit kernel rounds its ratio up, and reaches the second pixel three places early.
op: resize_nearest_neighbor
tests:
  - name: litert_nearest_drift
    inputs:
      input: {dtype: qasymm8, scale: 1, data: [[[[0], [255]]]]}
    attrs: {size: [1, 1024]}
