version: 1
description: SVE intrinsics, for any vector length
target: aarch64
features: [sve]
sources: ["*.c", "../common/*.c", {path: mean_quantised.c, features: [sve2]}]
include: [../common]
flags: [-Wall, -Wextra, -Werror]
supports:
  batch_norm: [float32, float16]
  instance_norm: [float32, float16]
  local_response_norm: [float32, float16]
  mean: [float32, float16, {types: [qasymm8, qasymm8_signed], features: [sve2]}]
in_place: [batch_norm, instance_norm]
