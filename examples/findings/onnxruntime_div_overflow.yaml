# Needs cpu=avx*
# A divisor of 0 is refused, but the one quotient that overflows is left to the processor.
op: div
tests:
  - name: onnxruntime_div_overflow
    inputs:
      lhs: {dtype: int32, shape: [1], data: [-2147483648]}
      rhs: {shape: [1], data: [-1]}
    attrs: {rounding: toward_zero}
