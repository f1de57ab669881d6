version: 1
description: softsign in C
target: aarch64
sources: [softsign.c]
supports:
  softsign: [float32]
