suite: 2

define:
  rows: &rows {dtype: float32, data: [[1, 2, 3], [4, 5, 6]]}
  seven: &seven {dtype: float32, shape: [], data: [7]}

tests:
  - name: reverse_typed
    op: reverse
    inputs: {input: *rows}
    attrs: {axes: [1]}
    outputs: {output: {shape: [2, 3], data: [3, 2, 1, 6, 5, 4]}}

  - name: expand_dims_typed
    op: expand_dims
    inputs: {input: *rows}
    attrs: {axis: -2}
    outputs: {output: {shape: [2, 1, 3], data: [1, 2, 3, 4, 5, 6]}}

  - name: matrix_band_part_typed
    op: matrix_band_part
    inputs: {input: *rows}
    attrs: {lower: 0, upper: 1}
    outputs: {output: {shape: [2, 3], data: [1, 2, 0, 0, 5, 6]}}

  - name: zeros_like_typed
    op: zeros_like
    inputs: {input: *rows}
    outputs: {output: {shape: [2, 3], data: [0, 0, 0, 0, 0, 0]}}

  - name: shape_typed
    op: shape
    inputs: {input: *rows}
    outputs: {output: {shape: [2], data: [2, 3]}}

  - name: strided_slice_typed
    op: strided_slice
    inputs: {input: *rows}
    attrs: {begin: [1, -1], end: [2, 0], strides: [1, -2], end_mask: 2, shrink_axis_mask: 1}
    outputs: {output: {shape: [2], data: [6, 4]}}

  - name: squeeze_typed
    op: squeeze
    inputs: {input: {dtype: float32, shape: [1, 2, 1], data: [1, 2]}}
    attrs: {axes: [-1]}
    outputs: {output: {shape: [1, 2], data: [1, 2]}}

  - name: slice_typed
    op: slice
    inputs: {input: *rows, begin: {dtype: int32, data: [0, 1]}, size: {dtype: int32, data: [-1, 1]}}
    outputs: {output: {shape: [2, 1], data: [2, 5]}}

  - name: tile_typed
    op: tile
    inputs: {input: *rows, multiples: {dtype: int32, data: [1, 2]}}
    outputs: {output: {data: [1, 2, 3, 1, 2, 3, 4, 5, 6, 4, 5, 6]}}

  - name: broadcast_to_typed
    op: broadcast_to
    inputs: {input: {dtype: float32, data: [[1], [2]]}, shape: {dtype: int32, data: [2, 2, 2]}}
    outputs: {output: {data: [1, 1, 2, 2, 1, 1, 2, 2]}}

  - name: pack_typed
    op: pack
    inputs: {input0: {dtype: float32, data: [1, 2]}, input1: {data: [3, 4]}}
    attrs: {axis: 1}
    outputs: {output: {shape: [2, 2], data: [1, 3, 2, 4]}}

  - name: unpack_typed
    op: unpack
    inputs: {input: *rows}
    attrs: {axis: 1}
    outputs: {output0: {data: [1, 4]}, output1: {data: [2, 5]}, output2: {data: [3, 6]}}

  - name: split_typed
    op: split
    inputs: {input: *rows}
    attrs: {axis: 1, sizes: [-1, 1]}
    outputs: {output0: {data: [1, 2, 4, 5]}, output1: {data: [3, 6]}}

  - name: split_typed_evenly
    op: split
    inputs: {input: *rows}
    attrs: {axis: 0, count: 2}
    outputs: {output0: {data: [1, 2, 3]}, output1: {data: [4, 5, 6]}}

  - name: slice_typed_constant
    op: slice
    inputs:
      input: *rows
      begin: {dtype: int32, data: [0, 1], constant: true}
      size: {dtype: int32, data: [2, 2], constant: true}
    outputs: {output: {shape: [2, 2], data: [2, 3, 5, 6]}}

  - name: strided_slice_typed_unit_strides
    op: strided_slice
    inputs: {input: *rows}
    attrs: {begin: [1, 0], end: [2, 2]}
    outputs: {output: {shape: [1, 2], data: [4, 5]}}

  - name: fill_typed
    op: fill
    inputs: {value: *seven, shape: {dtype: int32, data: [1, 3]}}
    outputs: {output: {shape: [1, 3], data: [7, 7, 7]}}

  - name: range_typed
    op: range
    inputs: {start: *seven, limit: {shape: [], data: [2]}, delta: {shape: [], data: [-2.5]}}
    outputs: {output: {shape: [2], data: [7, 4.5]}}

  - name: one_hot_typed
    op: one_hot
    inputs:
      indices: {dtype: int32, data: [2, 0, 3]}
      on_value: *seven
      off_value: {dtype: float32, shape: [], data: [1]}
    attrs: {depth: 3}
    outputs: {output: {data: [1, 1, 7, 7, 1, 1, 1, 1, 1]}}

  # Suite 1's operators, in the types that came later

  - name: reshape_later_types
    op: reshape
    matrix: {dtype: &later [bool, int64, bfloat16, qsymm16, qasymm16, qsymm8]}
    inputs: {input: &later_rows {dtype: $dtype, shape: [6, 19], fill: special_values}}
    attrs: {shape: [19, -1]}

  - name: transpose_later_types
    op: transpose
    matrix: {dtype: *later}
    inputs: {input: *later_rows}

  - name: pad_later_types
    op: pad
    matrix: {dtype: *later}
    inputs: {input: *later_rows}
    attrs: {paddings: [1, 0, 2, 3]}

  - name: concatenation_later_types
    op: concatenation
    matrix: {dtype: *later}
    inputs: {input0: *later_rows, input1: *later_rows}
    attrs: {axis: 1}

  - name: gather_later_types
    op: gather
    matrix: {dtype: *later}
    inputs: {input: *later_rows, indices: {dtype: int32, data: [5, 0, 3]}}

  # Invalid cases

  - name: reverse_bad_axis
    op: reverse
    inputs: {input: *rows}
    attrs: {axes: [2]}
    outputs: {output: {shape: [2, 3]}}
    rejected: true

  - name: expand_dims_bad_axis
    op: expand_dims
    inputs: {input: *rows}
    attrs: {axis: 3}
    outputs: {output: {shape: [2, 3, 1]}}
    rejected: true

  - name: squeeze_bad_axis
    op: squeeze
    inputs: {input: *rows}
    attrs: {axes: [0]}
    outputs: {output: {shape: [3]}}
    rejected: true

  - name: strided_slice_without_a_stride
    op: strided_slice
    inputs: {input: *rows}
    attrs: {begin: [0, 0], end: [2, 3], strides: [1, 0]}
    outputs: {output: {shape: [2, 3]}}
    rejected: true

  - name: zeros_like_bad_output
    op: zeros_like
    inputs: {input: *rows}
    outputs: {output: {shape: [2, 2]}}
    rejected: true

  - name: shape_bad_output
    op: shape
    inputs: {input: *rows}
    outputs: {output: {dtype: int32, shape: [1]}}
    rejected: true

  - name: matrix_band_part_bad_rank
    op: matrix_band_part
    inputs: {input: {dtype: float32, data: [1, 2]}}
    rejected: true

  - name: slice_past_the_end
    op: slice
    inputs: {input: *rows, begin: {dtype: int32, data: [0, 1]}, size: {dtype: int32, data: [2, 3]}}
    rejected: true

  - name: tile_bad_multiples
    op: tile
    inputs: {input: *rows, multiples: {dtype: int32, data: [1]}}
    rejected: true

  - name: broadcast_to_bad_shape
    op: broadcast_to
    inputs: {input: *rows, shape: {dtype: int32, data: [2, 4]}}
    outputs: {output: {shape: [2, 4]}}
    rejected: true

  - name: pack_bad_shapes
    op: pack
    inputs: {input0: {dtype: float32, data: [1, 2]}, input1: {data: [3]}}
    outputs: {output: {shape: [2, 2]}}
    rejected: true

  - name: unpack_bad_axis
    op: unpack
    inputs: {input: *rows}
    attrs: {axis: 2}
    outputs: {output0: {shape: [3]}, output1: {shape: [3]}}
    rejected: true

  - name: split_bad
    op: split
    matrix: {fault: [{name: count, count: 2, sizes: null}, {name: sizes, count: null, sizes: [1, 1]}]}
    inputs: {input: *rows}
    attrs: {axis: 1, count: $fault.count, sizes: $fault.sizes}
    outputs: {output0: {shape: [2, 1]}, output1: {shape: [2, 1]}}
    rejected: true

  - name: fill_negative_length
    op: fill
    inputs: {value: *seven, shape: {dtype: int32, data: [-2]}}
    outputs: {output: {shape: [2]}}
    rejected: true

  - name: range_without_a_step
    op: range
    inputs: {start: *seven, limit: {shape: [], data: [9]}, delta: {shape: [], data: [0]}}
    outputs: {output: {shape: [2]}}
    rejected: true

  - name: one_hot_bad_axis
    op: one_hot
    inputs: {indices: {dtype: int32, data: [1, 0]}, on_value: *seven, off_value: *seven}
    attrs: {depth: 2, axis: 2}
    outputs: {output: {dtype: float32, shape: [2, 2]}}
    rejected: true

  # Every pair of values in each operator's space

  - {name: pack_crossed, op: pack, cross: operator, tags: [crossed]}
  - {name: unpack_crossed, op: unpack, cross: operator, tags: [crossed]}
  - {name: split_crossed, op: split, cross: operator, tags: [crossed]}
  - {name: slice_crossed, op: slice, cross: operator, tags: [crossed]}
  - {name: strided_slice_crossed, op: strided_slice, cross: operator, tags: [crossed]}
  - {name: reverse_crossed, op: reverse, cross: operator, tags: [crossed]}
  - {name: matrix_band_part_crossed, op: matrix_band_part, cross: operator, tags: [crossed]}
  - {name: squeeze_crossed, op: squeeze, cross: operator, tags: [crossed]}
  - {name: expand_dims_crossed, op: expand_dims, cross: operator, tags: [crossed]}
  - {name: tile_crossed, op: tile, cross: operator, tags: [crossed]}
  - {name: broadcast_to_crossed, op: broadcast_to, cross: operator, tags: [crossed]}
  - {name: fill_crossed, op: fill, cross: operator, tags: [crossed]}
  - {name: zeros_like_crossed, op: zeros_like, cross: operator, tags: [crossed]}
  - {name: range_crossed, op: range, cross: operator, tags: [crossed]}
  - {name: shape_crossed, op: shape, cross: operator, tags: [crossed]}
  - {name: one_hot_crossed, op: one_hot, cross: operator, tags: [crossed]}

  # The same for the later types of suite 1's operators, and samples for those of the others

  - {name: concatenation_later, op: concatenation, cross: later_types, tags: [crossed]}
  - {name: reshape_later, op: reshape, cross: later_types, tags: [crossed]}
  - {name: transpose_later, op: transpose, cross: later_types, tags: [crossed]}
  - {name: pad_later, op: pad, cross: later_types, tags: [crossed]}
  - {name: gather_later, op: gather, cross: later_types, tags: [crossed]}
  - {name: pack_later, op: pack, cross: later_types, tags: [crossed]}
  - {name: unpack_later, op: unpack, cross: later_types, tags: [crossed]}
  - {name: split_later, op: split, cross: later_types, tags: [crossed]}
  - {name: slice_later, op: slice, cross: later_types, tags: [crossed]}
  - {name: strided_slice_later, op: strided_slice, cross: later_types, tags: [crossed]}
  - {name: reverse_later, op: reverse, cross: later_types, tags: [crossed]}
  - {name: matrix_band_part_later, op: matrix_band_part, cross: later_types, tags: [crossed]}
  - {name: squeeze_later, op: squeeze, cross: later_types, tags: [crossed]}
  - {name: expand_dims_later, op: expand_dims, cross: later_types, tags: [crossed]}
  - {name: tile_later, op: tile, cross: later_types, tags: [crossed]}
  - {name: broadcast_to_later, op: broadcast_to, cross: later_types, tags: [crossed]}
  - {name: fill_later, op: fill, cross: later_types, tags: [crossed]}
  - {name: zeros_like_later, op: zeros_like, cross: later_types, tags: [crossed]}
  - {name: shape_later, op: shape, cross: later_types, tags: [crossed]}
  - {name: one_hot_later, op: one_hot, cross: later_types, tags: [crossed]}
