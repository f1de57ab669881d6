# x / scale is converted to int32 before it is clamped, so a huge value lands at the wrong end.
op: quantize
tests:
  - name: litert_quantize_overflow
    inputs:
      input: {dtype: float32, shape: [1], data: [3.0e+9]}
    outputs:
      output: {dtype: qasymm8, scale: 1, data: [255]}
