# Every operator on the plainest build, the products on every build, and a few of all cases at every length.
python .ci/check_library.py ggml --kernel 'armv8.0_1*' --exclude-tag crossed
python .ci/check_library.py ggml --op mixed_matmul --shard "$share"
python .ci/check_library.py ggml --tier full --vl all --shard 1/256
