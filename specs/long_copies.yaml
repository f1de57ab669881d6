# Copies with more elements than a counter or an offset of 16 bits can reach.
suite: 2

define:
  types: &types {dtype: [float32, qasymm8]}
  data: &data {dtype: $dtype, fill: uniform}

tests:
  - name: slice_long
    op: slice
    matrix: *types
    inputs:
      input: {<<: *data, shape: [66008]}
      begin: {dtype: int32, data: [3]}
      size: {dtype: int32, data: [66003]}

  - name: strided_slice_long
    op: strided_slice
    matrix: *types
    inputs:
      input: {<<: *data, shape: [66003]}
    attrs: {begin: [1], end: [66003], strides: [2]}

  - name: reverse_long
    op: reverse
    matrix: *types
    inputs:
      input: {<<: *data, shape: [66003]}
    attrs: {axes: [0]}

  - name: tile_long
    op: tile
    matrix: *types
    inputs:
      input: {<<: *data, shape: [3]}
      multiples: {dtype: int32, data: [22001]}

  - name: broadcast_to_long
    op: broadcast_to
    matrix: *types
    inputs:
      input: {<<: *data, shape: [1, 263]}
      shape: {dtype: int32, data: [251, 263]}

  - name: fill_long
    op: fill
    matrix: *types
    inputs:
      value: {<<: *data, shape: []}
      shape: {dtype: int32, data: [66003]}

  - name: zeros_like_long
    op: zeros_like
    matrix: *types
    inputs:
      input: {<<: *data, shape: [66003]}

  - name: pack_long
    op: pack
    matrix: *types
    inputs:
      input0: {<<: *data, shape: [33001]}
      input1: {<<: *data, shape: [33001]}
    attrs: {axis: 1}

  - name: unpack_long
    op: unpack
    matrix: *types
    inputs:
      input: {<<: *data, shape: [33001, 2]}
    attrs: {axis: 1}

  - name: split_long
    op: split
    matrix: *types
    inputs:
      input: {<<: *data, shape: [66003]}
    attrs: {sizes: [-1, 35]}

  - name: mirror_pad_long
    op: mirror_pad
    matrix: *types
    inputs:
      input: {<<: *data, shape: [66003]}
    attrs: {paddings: [3, 5]}

  - name: channel_shuffle_long
    op: channel_shuffle
    matrix: *types
    inputs:
      input: {<<: *data, shape: [1, 4, 131, 127]}
    attrs: {groups: 2, axis: 1}

  - name: space_to_batch_long
    op: space_to_batch
    matrix: *types
    inputs:
      input: {<<: *data, shape: [1, 46, 46, 32]}
    attrs: {block: [2, 2]}

  - name: batch_to_space_long
    op: batch_to_space
    matrix: *types
    inputs:
      input: {<<: *data, shape: [4, 23, 23, 32]}
    attrs: {block: [2, 2]}

  - name: concatenation_long_later
    op: concatenation
    matrix: {dtype: [bfloat16]}
    inputs:
      input0: {<<: *data, shape: [66003]}
      input1: {<<: *data, shape: [35]}
    attrs: {axis: 0}
