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
in_place: [batch_norm, instance_norm]
targets:
  armv7:
    features: []
    # Armv7 NEON always flushes float32 subnormals.
    contract: {flush_to_zero: true}
