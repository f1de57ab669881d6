# The reference kernel's window ends one channel early, so 3 is divided by √9 and not by √25.
op: local_response_norm
tests:
  - name: litert_ref_lrn_window
    inputs:
      input: {dtype: float32, shape: [1, 1, 1, 2], data: [3, 4]}
    attrs: {size: 3, bias: 0, alpha: 1, scaled: false, beta: 0.5}
    outputs:
      output: {data: [0.6, 0.8]}
