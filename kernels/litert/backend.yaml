version: 1
description: LiteRT's optimised builtin kernels, with no delegate
hint: "Run this in optest's source folder: pip install '.[litert]'"
python: litert_adapter.py
threads: true
options: {kernels: optimised}
# Each operator's first entry is a promise. Of the `partial` rest, the library decides what it has.
supports:
  add: &arithmetic
    - {types: [float32], attrs: {activation: &fused [none, relu, relu1, relu6]}}
    - &rest {types: ["*"], partial: true}
  sub: *arithmetic
  mul: *arithmetic
  div: *arithmetic
  average_pool_2d:
    - types: [float32]
      attrs: {layout: [nhwc], padding: [same, valid], activation: *fused, dilations: [[1, 1]],
        count_include_pad: [false]}
    - *rest
  max_pool_2d: &pooling
    - types: [float32]
      attrs: {layout: [nhwc], padding: [same, valid], activation: *fused, dilations: [[1, 1]]}
    - *rest
  conv_2d: &convolution
    - {types: [float32], attrs: {layout: [nhwc], padding: [same, valid], activation: *fused}}
    - *rest
  depthwise_conv_2d: *convolution
  softmax: [{types: [float32], attrs: {axis: [-1]}}, *rest]
  l2_normalization: [{types: [float32], attrs: {axis: [-1], epsilon: [1.0e-6]}}, *rest]
  resize_bilinear: [{types: [float32], attrs: {layout: [nhwc]}}, *rest]
  depth_to_space: &blocks [{types: [float32], attrs: {layout: [nhwc], mode: [dcr]}}, *rest]
  space_to_depth: *blocks
  gelu: &halves [float32, float16, *rest]
  concatenation: &moving
    - float32
    - float16
    - &moved {types: ["*"], partial: true, takes: [bool, int64, qsymm8, qsymm16]}
  logistic: *halves
  relu: &floats [float32, *rest]
  relu1: *floats
  relu6: *floats
  reshape: *moving
  rsqrt: *floats
  sqrt: *floats
  tanh: *halves
  transpose: *moving
  pad: *moving
  quantize: *halves
  mean: *floats
  reduce_max: *floats
  reduce_min: *floats
  reduce_sum: *floats
  hashtable_lookup: *halves
  batch_matmul: [{types: [float32], ranks: [2, 3, 4, 5]}, *rest]
  dequantize: [*moved]
  fully_connected: *arithmetic
  gather: [*moved]
  l2_pool_2d: *pooling
  local_response_norm:
    - {types: [float32], ranks: [4], attrs: {mode: [cross_map], layout: [nhwc], axis: [null]}}
    - *rest
  prelu: [*rest]
  rnn: [&cell {types: [float32], attrs: {activation: [none, relu, relu1, relu6, tanh]}}, *rest]
  # Suite 2
  abs: [float32, &wider {types: ["*"], partial: true, takes: [int64]}]
  argmax: [*wider]
  argmin: [*wider]
  batch_to_space: [*wider]
  bidirectional_sequence_lstm: [*wider]
  bidirectional_sequence_rnn: [*wider]
  broadcast_to: [float32, *wider]
  cast: [*wider]
  ceil: [float32, *wider]
  cos: [float32, *wider]
  elu: [*wider]
  equal: [float32, *wider]
  exp: [float32, *wider]
  expand_dims: [float32, *wider]
  fill: [*wider]
  floor: [float32, *wider]
  greater: [float32, *wider]
  greater_equal: [float32, *wider]
  grouped_conv_2d: [*wider]
  hard_swish: [float32, *wider]
  leaky_relu: [float32, *wider]
  less: [float32, *wider]
  less_equal: [float32, *wider]
  log: [float32, *wider]
  log_softmax: [*wider]
  logical_and: [bool, *wider]
  logical_not: [bool, *wider]
  logical_or: [bool, *wider]
  lsh_projection: [*wider]
  lstm: [*cell, *wider]
  maximum: [float32, *wider]
  minimum: [float32, *wider]
  mirror_pad: [float32, *wider]
  neg: [float32, *wider]
  not_equal: [float32, *wider]
  one_hot: [*wider]
  pack: [float32, *wider]
  pow: [float32, *wider]
  range: [*wider]
  reduce_all: [*wider]
  reduce_any: [*wider]
  reduce_prod: [*wider]
  resize_nearest_neighbor: [*wider]
  reverse: [*wider]
  round: [float32, *wider]
  select: [float32, *wider]
  shape: [float32, *wider]
  sin: [float32, *wider]
  slice: [*wider]
  space_to_batch: [*wider]
  split: [*wider]
  squared_difference: [float32, *wider]
  squeeze: [*wider]
  strided_slice: [*wider]
  svdf: [*cell, *wider]
  tile: [float32, *wider]
  top_k: [float32, *wider]
  transpose_conv_2d: [*wider]
  unidirectional_sequence_lstm: [*cell, *wider]
  unidirectional_sequence_rnn: [*wider]
  unpack: [float32, *wider]
  zeros_like: [float32, *wider]
verified:
  - {version: "2.4.1", processors: [amd avx2]}
