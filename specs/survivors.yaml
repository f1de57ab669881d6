# Faults that the other specs missed among the mechanical mutants; see docs/mutants.md.
suite: 2

define:
  floats: &floats [float32, float16]
  float_rows:
    - &float32 {name: float32, scale: null, zero: null}
    - &float16 {name: float16, scale: null, zero: null}
    - &qasymm8 {name: qasymm8, scale: 0.05, zero: 100}
    - &signed {name: qasymm8_signed, scale: 0.05, zero: -20}
    - &int32 {name: int32, scale: null, zero: null}
  real_types: &real_types [*float32, *float16, *qasymm8, *signed]
  types: &types [*float32, *float16, *qasymm8, *signed, *int32]
  tensor: &tensor {dtype: $type.name, scale: $type.scale, zero_point: $type.zero, fill: uniform}
  plain: &plain {dtype: float32, fill: uniform}

tests:
  # A loop that tests at its end runs once on an empty tensor.

  - name: binary_first_row_of_none
    op: $op
    matrix: {op: [add, sub, mul], type: *types}
    inputs: &no_rows
      lhs: {<<: *tensor, shape: [0, 5]}
      rhs: {<<: *tensor, shape: [5]}

  - name: div_first_row_of_none
    op: div
    matrix: {type: [*float32, *float16, *int32]}
    inputs: *no_rows

  - name: prelu_first_row_of_none
    op: prelu
    matrix: {type: *real_types}
    inputs:
      input: {<<: *tensor, shape: [0, 5]}
      alpha: {<<: *tensor, shape: [5]}

  - name: line_first_row_of_none
    op: $op
    matrix: {op: [softmax, l2_normalization], type: *real_types}
    inputs: &no_lines
      input: {<<: *tensor, shape: [0, 5]}

  - name: norm_first_row_of_none
    op: $op
    matrix: {op: [layer_norm, rms_norm], type: [*float32, *float16]}
    inputs: *no_lines

  - name: transpose_first_matrix_of_none
    op: transpose
    matrix: {type: *types}
    inputs:
      input: {<<: *tensor, shape: [0, 3, 5]}
    attrs: {perm: [0, 2, 1]}

  - name: blocks_first_sample_of_none
    op: $op
    matrix: {op: [space_to_depth, depth_to_space], type: *types}
    inputs:
      input: {<<: *tensor, shape: [0, 4, 6, 8]}
    attrs: {block_size: 2}

  # The far end of a range.

  - name: transpose_default_perm_of_high_rank
    op: transpose
    matrix:
      type: *types
      rank:
        - {name: rank7, shape: [2, 2, 2, 2, 2, 2, 3]}
        - {name: rank8, shape: [2, 2, 2, 2, 2, 2, 2, 3]}
    inputs:
      input: {<<: *tensor, shape: $rank.shape}

  - name: resize_bilinear_scale_to_one_pixel
    op: resize_bilinear
    matrix: {type: *real_types}
    inputs:
      input: {<<: *tensor, shape: [1, 2, 4, 3]}
    attrs: {scale: [0.5, 0.25]}

  # A logarithm that reads the exponent's bits needs another path for a subnormal. The small beta
  # keeps the result within float16.
  - name: local_response_norm_subnormal_base
    op: local_response_norm
    matrix: {dtype: *floats}
    inputs:
      input: {dtype: $dtype, shape: [1, 1, 2, 23], fill: uniform}
    attrs: {alpha: 1e-39, bias: 1e-39, beta: 0.05}

  # A check that refuses only what is too small, or only what is too large, or only the first.

  - name: binary_bad_output_too_large
    op: $op
    matrix: {op: [add, sub, mul, div]}
    inputs:
      lhs: {<<: *plain, shape: [2, 4]}
      rhs: {<<: *plain, shape: [2, 4]}
    outputs: &three_rows
      output: {shape: [3, 4]}
    rejected: true

  - name: prelu_bad_output_too_large
    op: prelu
    inputs:
      input: {<<: *plain, shape: [2, 4]}
      alpha: {<<: *plain, shape: [2, 4]}
    outputs: *three_rows
    rejected: true

  - name: binary_bad_float_beside_quantised
    op: $op
    matrix: {op: [add, sub, mul], type: [*qasymm8, *signed]}
    inputs:
      lhs: {<<: *tensor, shape: [2, 4]}
      rhs: {<<: *plain, shape: [2, 4]}
    rejected: true

  - name: prelu_bad_float_beside_quantised
    op: prelu
    matrix: {type: [*qasymm8, *signed]}
    inputs:
      input: {<<: *tensor, shape: [2, 4]}
      alpha: {<<: *plain, shape: [2, 4]}
    rejected: true

  - name: space_to_depth_bad_in_excess
    op: space_to_depth
    matrix:
      fault:
        - {name: output_height, input: [1, 4, 4, 2], output: [1, 3, 2, 8], dtype: float32}
        - {name: output_width, input: [1, 4, 4, 2], output: [1, 2, 3, 8], dtype: float32}
        - {name: output_type, input: [1, 4, 4, 2], output: [1, 2, 2, 8], dtype: int32}
        - {name: input_rank, input: [1, 4, 4, 2, 1], output: [1, 2, 2, 8], dtype: float32}
    inputs: &faulty_input
      input: {<<: *plain, shape: $fault.input}
    attrs: {block_size: 2}
    outputs: &faulty_output
      output: {dtype: $fault.dtype, shape: $fault.output}
    rejected: true

  - name: depth_to_space_bad_in_excess
    op: depth_to_space
    matrix:
      fault:
        - {name: input_height, input: [1, 3, 2, 8], output: [1, 4, 4, 2], dtype: float32}
        - {name: input_width, input: [1, 2, 3, 8], output: [1, 4, 4, 2], dtype: float32}
        - {name: output_type, input: [1, 2, 2, 8], output: [1, 4, 4, 2], dtype: int32}
        - {name: input_rank, input: [1, 2, 2, 8, 1], output: [1, 4, 4, 2], dtype: float32}
    inputs: *faulty_input
    attrs: {block_size: 2}
    outputs: *faulty_output
    rejected: true

  - name: pool_bad_window_of_three_axes
    op: $op
    matrix: {op: [average_pool_2d, max_pool_2d, l2_pool_2d]}
    inputs:
      input: {<<: *plain, shape: [1, 4, 4, 3]}
    attrs: {window: [2, 2, 2]}
    outputs:
      output: {shape: [1, 3, 3, 3]}
    rejected: true

  - name: hashtable_lookup_bad_table
    op: hashtable_lookup
    matrix:
      fault:
        - &table {name: hits_type, keys: [1, 2, 3], values: [3, 2], output: [2, 2], hits: int32}
        - {<<: *table, name: too_few_rows, values: [2, 2], hits: qasymm8}
        - {<<: *table, name: last_key_descends, keys: [1, 3, 2], hits: qasymm8}
    inputs:
      lookups: {dtype: int32, data: [1, 7]}
      keys: {dtype: int32, data: $fault.keys}
      values: {<<: *plain, shape: $fault.values}
    outputs:
      output: {dtype: float32, shape: $fault.output}
      hits: {dtype: $fault.hits}
    rejected: true

  # A scalar has no first length, and what stands in its place may be 0 or 1.
  - name: hashtable_lookup_bad_scalar_values
    op: hashtable_lookup
    matrix: {keys: [0, 1]}
    inputs:
      lookups: {dtype: int32, data: [1]}
      keys: {dtype: int32, shape: [$keys], fill: ramp}
      values: {<<: *plain, shape: []}
    outputs:
      output: {dtype: float32, shape: []}
      hits: {dtype: qasymm8}
    rejected: true

  - name: norm_bad_infinite_epsilon
    op: $op
    matrix: {op: [layer_norm, rms_norm, l2_normalization]}
    inputs: &two_rows
      input: {<<: *plain, shape: [2, 4]}
    attrs: {epsilon: inf}
    rejected: true

  - name: softmax_bad_infinite_beta
    op: softmax
    inputs: *two_rows
    attrs: {beta: inf}
    rejected: true

  # A check that is missing.

  - name: reshape_bad_output_type
    op: reshape
    inputs: *two_rows
    attrs: {shape: [8]}
    outputs:
      output: {dtype: int32, shape: [8]}
    rejected: true

  - name: gather_bad_without_indices
    op: gather
    inputs: *two_rows
    rejected: true

  # A subnormal input times a large power is normal, and must not be rounded before it is scaled.

  - name: local_response_norm_subnormal_inputs
    op: local_response_norm
    matrix:
      power: [{name: huge, bias: 1e-22}, {name: large, bias: 1e-3}]
    inputs:
      input:
        dtype: float32
        shape: [1, 1, 3, 19]
        fill: {kind: wide_range, min_exponent: -149, max_exponent: -120}
    attrs: {alpha: 1, bias: $power.bias, beta: 1.3}

  # The highest rank, at which a list of axes has no spare place.

  - name: mirror_pad_of_rank_8
    op: mirror_pad
    matrix: {type: &two_sizes [*float32, *qasymm8], mode: [reflect, symmetric]}
    inputs: &rank_8
      input: &eight_axes {<<: *tensor, shape: [2, 2, 2, 2, 2, 2, 2, 3]}
    attrs: {paddings: &ends_padded [1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 2, 1], mode: $mode}

  - name: pad_of_rank_8
    op: pad
    matrix: {type: *two_sizes}
    inputs: *rank_8
    attrs: {paddings: *ends_padded}

  - name: reverse_of_rank_8
    op: reverse
    matrix: {type: *two_sizes}
    inputs: *rank_8
    attrs: {axes: [0, 2, 4, 7]}

  - name: strided_slice_of_rank_8
    op: strided_slice
    matrix: {type: *two_sizes, shrink: [0, 129]}
    inputs: *rank_8
    attrs:
      begin: [1, 0, 0, 1, 0, 0, 0, 1]
      end: [2, 2, 2, 2, 2, 1, 2, 3]
      shrink_axis_mask: $shrink

  - name: slice_of_rank_8
    op: slice
    matrix: {type: *two_sizes}
    inputs:
      input: *eight_axes
      begin: {dtype: int32, data: [1, 0, 0, 1, 0, 0, 0, 1]}
      size: {dtype: int32, data: [-1, 2, 2, 1, 2, 1, 2, 2]}

  - name: tile_of_rank_8
    op: tile
    matrix: {type: *two_sizes}
    inputs:
      input: *eight_axes
      multiples: {dtype: int32, data: [2, 1, 1, 1, 1, 1, 1, 2]}

  - name: broadcast_to_rank_8
    op: broadcast_to
    matrix: {type: *two_sizes}
    inputs:
      input: &every_other_axis {<<: *tensor, shape: [1, 2, 1, 2, 1, 2, 1, 3]}
      shape: {dtype: int32, data: [2, 2, 2, 2, 2, 2, 2, 3]}

  - name: select_of_rank_8
    op: select
    matrix: {type: *two_sizes}
    inputs:
      condition: {dtype: bool, shape: [2, 1, 2, 1, 2, 1, 2, 3], fill: uniform}
      on_true: *every_other_axis
      on_false: *eight_axes

  - name: pair_of_rank_8
    op: $op
    matrix: {op: [maximum, minimum, squared_difference, less], type: *two_sizes}
    inputs:
      lhs: {<<: *tensor, shape: [2, 1, 2, 1, 2, 1, 2, 3]}
      rhs: *every_other_axis

  - name: unpack_of_rank_8
    op: unpack
    matrix: {type: *two_sizes}
    inputs: *rank_8
    attrs: {axis: 7}

  - name: split_of_rank_8
    op: split
    matrix: {type: *two_sizes}
    inputs: *rank_8
    attrs: {axis: 7, count: 3}

  # Both sides of each end of a range.

  - name: strided_slice_drops_at_an_end
    op: strided_slice
    matrix: {place: [-4, -1, 0, 3]}
    inputs: *two_rows
    attrs: &drop_a_column {begin: [0, $place], end: [2, 4], shrink_axis_mask: 2}

  - name: strided_slice_bad_drop_past_an_end
    op: strided_slice
    matrix: {place: [-5, 4]}
    inputs: *two_rows
    attrs: *drop_a_column
    outputs:
      output: {shape: [2]}
    rejected: true

  # One fault alone: the output has the shape that the arithmetic would give.

  - name: space_to_batch_bad_negative_padding
    op: space_to_batch
    matrix:
      margins: &negative_margins [[-1, 1, 0, 0], [1, -1, 0, 0], [0, 0, -1, 1], [0, 0, 1, -1]]
    inputs:
      input: {<<: *plain, shape: [1, 4, 4, 1]}
    attrs: {block: [2, 2], paddings: $margins}
    outputs:
      output: {shape: [4, 2, 2, 1]}
    rejected: true

  - name: batch_to_space_bad_negative_crop
    op: batch_to_space
    matrix: {margins: *negative_margins}
    inputs:
      input: {<<: *plain, shape: [4, 2, 2, 1]}
    attrs: {block: [2, 2], crops: $margins}
    outputs:
      output: {shape: [1, 4, 4, 1]}
    rejected: true

  - name: padding_bad_negative
    op: $op
    matrix: {op: [pad, mirror_pad], margins: *negative_margins}
    inputs: *two_rows
    attrs: {paddings: $margins}
    rejected: true

  - name: unpack_bad_one_output
    op: unpack
    matrix:
      fault:
        - {name: first_shape, first: [3], last: [4], dtype: float32}
        - {name: last_shape, first: [4], last: [5], dtype: float32}
        - {name: last_type, first: [4], last: [4], dtype: int32}
    inputs: *two_rows
    outputs: &two_parts
      output0: {shape: $fault.first}
      output1: {dtype: $fault.dtype, shape: $fault.last}
    rejected: true

  - name: split_bad_one_output
    op: split
    matrix:
      fault:
        - {name: first_shape, first: [1, 3], last: [1, 4], dtype: float32}
        - {name: last_shape, first: [1, 4], last: [1, 5], dtype: float32}
        - {name: last_type, first: [1, 4], last: [1, 4], dtype: int32}
    inputs: *two_rows
    attrs: {count: 2}
    outputs: *two_parts
    rejected: true

  # The other empty axis keeps the number of elements at 0.
  - name: squeeze_bad_empty_axis
    op: squeeze
    inputs:
      input: {<<: *plain, shape: [0, 0, 3]}
    attrs: {axes: [0]}
    outputs:
      output: {shape: [0, 3]}
    rejected: true

  # Only a quantised type is rescaled, so an int32 output has the scale of on_true.
  - name: select_bad_int32_output_scale
    op: select
    inputs:
      condition: {dtype: bool, data: [1, 0]}
      on_true: {dtype: int32, scale: 0.5, data: [1, 2]}
      on_false: {dtype: int32, scale: 0.25, data: [3, 4]}
    outputs:
      output: {dtype: int32, scale: 0.25, shape: [2]}
    rejected: true

  # A second input whose first lengths are right, but which has one axis more.

  - name: rope_table_bad_tables_of_rank_3
    op: rope_table
    inputs:
      input: &two_tokens {<<: *plain, shape: [1, 2, 1, 4]}
      cos: {<<: *plain, shape: [2, 2, 2]}
      sin: {<<: *plain, shape: [2, 2, 2]}
    rejected: true

  - name: rope_bad_positions_of_rank_2
    op: rope
    inputs:
      input: *two_tokens
      positions: &ones {dtype: int32, data: [[1, 1], [1, 1]]}
    rejected: true

  - name: tile_bad_multiples_of_rank_2
    op: tile
    inputs: {<<: *two_rows, multiples: *ones}
    rejected: true

  - name: broadcast_to_bad_shape_of_rank_2
    op: broadcast_to
    inputs: {<<: *two_rows, shape: {dtype: int32, data: [[2, 4], [2, 4]]}}
    rejected: true

  - name: slice_bad_begin_of_rank_2
    op: slice
    inputs:
      <<: *two_rows
      begin: {dtype: int32, data: [[0, 0], [0, 0]]}
      size: {dtype: int32, data: [2, 4]}
    rejected: true

  # An input that is missing.

  - name: binary_bad_without_rhs
    op: $op
    matrix: {op: [add, sub, mul, div, maximum, minimum, squared_difference, pow]}
    inputs:
      lhs: {<<: *plain, shape: [2, 4]}
    rejected: true

  - name: bad_without_second_input
    op: $op
    matrix: {op: [prelu, tile, slice, broadcast_to]}
    inputs: *two_rows
    rejected: true

  # A kernel for any type is called even without the input whose type would choose one.

  - name: binary_bad_without_lhs
    op: $op
    matrix: {op: [add, sub, mul, div, maximum, minimum, squared_difference, pow]}
    inputs:
      rhs: {<<: *plain, shape: [2, 4]}
    rejected: true

  - name: select_bad_without_on_true
    op: select
    inputs:
      condition: {dtype: bool, data: [1, 0]}
      on_false: {<<: *plain, shape: [2]}
    rejected: true

  - name: slice_bad_without_input
    op: slice
    inputs: {begin: &one {dtype: int32, data: [1]}, size: *one}
    rejected: true

  - name: tile_bad_without_input
    op: tile
    inputs: {multiples: *one}
    rejected: true

  - name: bad_with_only_a_shape
    op: $op
    matrix: {op: [fill, broadcast_to]}
    inputs: {shape: *one}
    rejected: true

  # The full tier

  # In float32 the last output's place rounds up to the input's length, past the last pixel. That
  # takes over 2²³ outputs along one axis.
  - name: resize_bilinear_place_rounds_past_the_end
    op: resize_bilinear
    tier: full
    inputs:
      input: {<<: *plain, shape: [1, 1, 33, 1]}
    attrs: {size: [1, 8565692]}
