version: 1
description: Portable C on the host
target: host
sources: ["*.c", "../common/*.c"]
include: [../common]
# Not vectorised, so that it is the baseline for `optest bench`.
flags: [-Wall, -Wextra, -Werror, -fno-tree-vectorize, -fno-tree-slp-vectorize]
supports:
  batch_norm: [float32, float16]
  instance_norm: [float32, float16]
  local_response_norm: [float32, float16]
  mean: [float32, float16, qasymm8, qasymm8_signed]
in_place: [batch_norm, instance_norm]
