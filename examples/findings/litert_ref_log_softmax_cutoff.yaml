# A value more than 15.5 below the row's maximum gets the lowest code, which stands for -15.94.
op: log_softmax
tests:
  - name: litert_ref_log_softmax_cutoff
    inputs:
      input: {dtype: qasymm8, scale: 0.0625, data: [[255, 6]]}
