# On the distribution's QEMU, which does not move: the library picks its kernels by what that has.
# The old version is the slowest, so it runs only a share of all its cases.
OPTEST_QEMU=/usr/bin python .ci/check_library.py acl_neon --option version=20.08 --shard "$share"
OPTEST_QEMU=/usr/bin sampled python .ci/check_library.py acl_neon --option version=24.11
sampled python .ci/check_library.py onnxruntime
sampled python .ci/check_library.py litert
sampled python .ci/check_library.py litert_ref
sampled python .ci/check_library.py xnnpack
sampled python .ci/check_library.py onert
