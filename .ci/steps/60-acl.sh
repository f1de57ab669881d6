check_acl() {
    sh kernels/acl_neon/make-sysroot.sh "$1"
    optest run --backend acl_neon --option "version=$1" --json "$work/acl-$1.json"
    python .ci/lacking.py "$work/acl-$1.json" hashtable_lookup rms_norm "${@:2}"
}
check_acl 20.08 batch_matmul gelu
check_acl 24.11
optest skiplist check --backend acl_neon --require-reason
