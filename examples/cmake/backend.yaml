version: 1
description: A library that CMake builds, and its adapter
target: aarch64
hint: It needs CMake 3.21 or later.
build:
  - cmake -S . -B "$build"
  - cmake --build "$build"
libraries: ["${build}/librows.a"]
sources: [adapter.c]
include: [src]
