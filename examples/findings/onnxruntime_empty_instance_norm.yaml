# A segmentation fault in float16. In float32 it returns the empty output.
op: instance_norm
tests:
  - name: onnxruntime_empty_instance_norm
    inputs:
      input: {dtype: float16, shape: [1, 1, 0], fill: uniform}
    attrs: {layout: nchw}
