# A float32 input is quantised to the range of uint8, whatever the output's type.
op: quantize
tests:
  - name: onert_quantize_int8
    inputs:
      input: {dtype: float32, shape: [1], data: [-5]}
    outputs:
      output: {dtype: qasymm8_signed, scale: 1, data: [-5]}
