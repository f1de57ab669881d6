version: 1
description: NEON intrinsics
target: aarch64
features: [fp16]
sources: ["*.c", "../common/*.c"]
include: [../common]
flags: [-Wall, -Wextra, -Werror]
supports:
  batch_norm: [float32, float16]
  instance_norm: [float32, float16]
  local_response_norm: [float32, float16]
  mean: [float32, float16, qasymm8, qasymm8_signed]
  average_pool_2d: [float32, qasymm8]
  batch_matmul: [float32]
  conv_2d: [float32, qasymm8]
  depthwise_conv_2d: [float32, qasymm8]
  fully_connected: [float32, qasymm8]
  l2_pool_2d: [float32]
  max_pool_2d: [float32, qasymm8]
  resize_bilinear: [float32]
  rnn: [float32]
in_place: [batch_norm, instance_norm]
targets:
  armv7:
    features: []
    # Armv7 NEON always flushes float32 subnormals.
    contract: {flush_to_zero: true}
