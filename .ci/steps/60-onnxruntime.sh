optest skiplist check --backend onnxruntime --require-reason
optest run --backend onnxruntime
