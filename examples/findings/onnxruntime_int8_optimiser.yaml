# The optimiser rewrites int8 as uint8, and then refuses its own graph. Without it, this passes.
op: batch_matmul
tests:
  - name: onnxruntime_int8_optimiser
    inputs:
      lhs: {dtype: qasymm8_signed, scale: 1, data: [[1], [2]]}
      rhs: {data: [[3], [4]]}
    attrs: {adj_x: true}
    outputs:
      output: {data: [11]}
