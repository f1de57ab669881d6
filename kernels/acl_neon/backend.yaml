version: 1
description: Arm Compute Library's NEON functions
target: aarch64
# A private sysroot, from Debian's arm64 packages.
setup:
  run: sh make-sysroot.sh "$version" "$draft" >/dev/null
  makes: ${sysroot}
hint: |
  To test your own build, and not Debian's, name it with
    --option include=ComputeLibrary --option library=ComputeLibrary/build/libarm_compute-static.a
  (as absolute paths). It also takes g++ for AArch64 (Debian: g++-aarch64-linux-gnu).
threads: true
options:
  version: "24.11"
  sysroot: ${cache}/acl-${version}
  include: ${sysroot}/usr/include/aarch64-linux-gnu
  library: ${sysroot}/arm_compute.ld
  # A build from before 21.05 has a second archive.
  core_library: ""
# The library's archives need GNU's C++ library, so zig cannot stand in.
compiler: aarch64-linux-gnu-gcc
sources: ["*.cpp"]
flags: [-std=c++17, -O0, -g1, -Wall, -Wextra, "-isystem${include}", "-isystem${include}/include"]
libraries: ["${library}", "${core_library}"]
link_flags: [-pthread]
# The adapter knows the limits that each version documents, and says which cases are beyond them.
supports:
  batch_norm: &floats {types: [float32, float16], partial: true}
  instance_norm: *floats
  l2_normalization: *floats
  l2_pool_2d: {types: [float32, float16], takes: [padding=ceil], partial: true}
  layer_norm: *floats
  local_response_norm: *floats
  rnn: *floats
  sqrt: *floats
  average_pool_2d: &pools {types: [float32, float16, qasymm8, qasymm8_signed], takes: [padding=ceil], partial: true}
  max_pool_2d: *pools
  batch_matmul: &reals {types: [float32, float16, qasymm8, qasymm8_signed], partial: true}
  conv_2d: *reals
  depthwise_conv_2d: *reals
  fully_connected: *reals
  gelu: *reals
  logistic: *reals
  mean: *reals
  prelu: *reals
  quantize: *reals
  relu: *reals
  relu1: *reals
  relu6: *reals
  resize_bilinear: *reals
  rsqrt: *reals
  softmax: *reals
  tanh: *reals
  add: &numbers {types: [float32, float16, qasymm8, qasymm8_signed, int32], partial: true}
  concatenation: *numbers
  depth_to_space: *numbers
  gather: *numbers
  mul: *numbers
  pad: *numbers
  reduce_max: *numbers
  reduce_min: *numbers
  reduce_sum: *numbers
  reshape: *numbers
  space_to_depth: *numbers
  sub: *numbers
  transpose: *numbers
  dequantize: {types: [qasymm8, qasymm8_signed, qsymm8_per_channel], partial: true}
  div: {types: [float32, float16, int32], partial: true}
  # Suite 2
  elu: *floats
  exp: *floats
  floor: *floats
  log: *floats
  lstm: *floats
  pow: *floats
  round: *floats
  silu: *floats
  sin: *floats
  hard_swish: *reals
  leaky_relu: *reals
  resize_nearest_neighbor: *reals
  transpose_conv_2d: *reals
  abs: *numbers
  argmax: *numbers
  argmin: *numbers
  batch_to_space: *numbers
  channel_shuffle: *numbers
  equal: *numbers
  greater: *numbers
  greater_equal: *numbers
  less: *numbers
  less_equal: *numbers
  maximum: *numbers
  minimum: *numbers
  mirror_pad: *numbers
  not_equal: *numbers
  space_to_batch: *numbers
  squared_difference: *numbers
  cast: &with_bool {types: [float32, float16, qasymm8, qasymm8_signed, int32, bool], partial: true}
  select: *with_bool
  fill: &movable {types: [float32, float16, qasymm8, qasymm8_signed, int32, bool, qsymm16], partial: true}
  pack: *movable
  reverse: *movable
  slice: *movable
  split: *movable
  strided_slice: *movable
  tile: *movable
  unpack: *movable
  logical_and: &bools {types: [bool], partial: true}
  logical_not: *bools
  logical_or: *bools
  neg: &unquantised {types: [float32, float16, int32], partial: true}
  reduce_prod: *unquantised
  integer_matmul: {types: [qasymm8, qasymm8_signed], partial: true}
  log_softmax: {types: [float32, float16, qasymm8_signed], partial: true}
  roi_align: {types: [float32, float16, qasymm8, qasymm8_signed], takes: [qasymm16], partial: true}
  range: {types: [float32, int32], partial: true}
contracts:
  - ops: [conv_2d, transpose_conv_2d]
    types: [float32]
    winograd: 6
    reason: "from 16 input channels, NEConvolutionLayer picks Winograd's method, up to F(6,3) along a row or column"
in_place: [batch_norm, instance_norm]
verified:
  - {version: "20.08", processors: [qemu], lacks: [batch_matmul, gelu, logical_and, logical_not, logical_or, silu]}
  - {version: "24.11", processors: [qemu]}
