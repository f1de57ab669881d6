# The vector loop narrows a result to 16 bits without saturating. The scalar tail is right.
op: add
tests:
  - name: litert_add_wraps
    inputs:
      lhs: {dtype: qasymm8_signed, shape: [16], scale: 1, fill: {kind: constant, value: 100}}
      rhs: {dtype: qasymm8_signed, shape: [16], scale: 1, fill: {kind: constant, value: 100}}
    outputs:
      output: {scale: 0.005}
