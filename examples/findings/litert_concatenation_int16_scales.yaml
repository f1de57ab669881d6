# int16 parts are copied as they are, whatever their scales. uint8 is rescaled, and int8 is refused.
op: concatenation
tests:
  - name: litert_concatenation_int16_scales
    inputs:
      input0: {dtype: qsymm16, scale: 1, data: [100]}
      input1: {dtype: qsymm16, scale: 2, data: [100]}
    attrs: {axis: 0}
    outputs:
      output: {scale: 1}
