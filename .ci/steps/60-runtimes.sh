# Takes a backend, and the operators that its library lacks.
check_runtime() {
    optest skiplist check --backend "$1" --require-reason
    optest run --backend "$1" --json "$work/$1.json"
    python .ci/lacking.py "$work/$1.json" "${@:2}"
}
check_runtime onnxruntime hashtable_lookup
check_runtime litert {batch,instance,layer,rms}_norm
check_runtime litert_ref {batch,instance,layer,rms}_norm
check_runtime xnnpack {batch,instance,layer,rms,local_response}_norm \
    gather hashtable_lookup l2_normalization l2_pool_2d rnn
check_runtime onert {batch,instance,layer,local_response}_norm \
    hashtable_lookup l2_pool_2d prelu reduce_min relu1 rnn
