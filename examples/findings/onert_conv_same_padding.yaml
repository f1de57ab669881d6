# A filter as large as the image is taken for one matrix product if there is no padding before the
# image, although there is some after it.
op: conv_2d
tests:
  - name: onert_conv_same_padding
    inputs:
      input: {dtype: float32, shape: [1, 1, 2, 1], data: [1, 2]}
      filter: {dtype: float32, shape: [1, 1, 2, 1], data: [1, 1], constant: true}
    attrs: {padding: same}
    outputs:
      output: {data: [3, 2]}
