# Arm Compute Library 20.08, 24.11
# Requantising along the batch, the vector loop never moves on from the start of the row.
op: concatenation
tests:
  - name: acl_concatenation_batch
    inputs:
      input0: {dtype: qasymm8, shape: [1, 1, 1, 32], scale: 1, zero_point: 0, fill: {kind: constant, value: 7}}
      input1: {shape: [1, 1, 1, 32], scale: 2, fill: {kind: constant, value: 7}}
    attrs: {axis: 0}
