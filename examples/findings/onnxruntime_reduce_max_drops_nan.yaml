# Whether a NaN survives depends on where it stands.
op: reduce_max
tests:
  - name: onnxruntime_reduce_max_drops_nan
    inputs:
      input: {dtype: float32, data: [1, nan]}
    attrs: {axes: [0]}
    outputs:
      output: {data: [nan]}
