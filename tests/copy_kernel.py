"""Small native backends for tests. The mean over no axes is a copy, so their kernels are copies."""

import json

import pytest

COPY = "for (size_t i = 0; i < n; ++i) out[i] = in[i];"
CROSS_GCC = "aarch64-linux-gnu-gcc"

ARM_LAUNCHERS = [("aarch64", "embedded"), ("aarch64", "qemu"), ("armv7", "qemu")]
_EMULATORS = {("aarch64", "qemu"): ["qemu-aarch64"], ("armv7", "qemu"): ["qemu-arm"]}


def emulator_for(target, launcher):
    return _EMULATORS.get((target, launcher), [])


def on(*places):
    return pytest.mark.parametrize(("target", "launcher"), places)


def kernel(body=COPY, before=""):
    """`body` sees `in`, `out`, `n` and the tensors `input` and `output`."""
    return f"""#include <optest.h>
{before}
OPTEST_KERNEL(copy, "mean", OPTEST_FLOAT32) {{
    const optest_tensor *input = optest_input(call, "input");
    const optest_tensor *output = optest_output(call, "output");
    const float *in = (const float *)input->data;
    float *out = (float *)output->data;
    const size_t n = input->count;
    {body}
    return OPTEST_OK;
}}
"""


def write_backend(project, body=COPY, before="", *, name="mine", file="copy.c", **manifest):
    project.write(f"kernels/{name}/{file}", kernel(body, before))
    manifest = {"target": "aarch64", "sources": [file]} | manifest
    project.write(f"kernels/{name}/backend.yaml", json.dumps(manifest, indent=1))
    return project.root / "kernels" / name


def write_spec(project, **inputs):
    """One case for each keyword, whose value is a shape, or the keys of a tensor."""
    tests = [
        {
            "name": name,
            "inputs": {"input": {"dtype": "float32"} | _tensor(given)},
            "attrs": {"axes": []},
        }
        for name, given in (inputs or {"plain": [3, 5]}).items()
    ]
    return project.write("copies.yaml", json.dumps({"op": "mean", "tests": tests}))


def starting_with(value):
    """An input whose first element tells the kernel what to do."""
    return {"data": [value, 1, 2]}


def _tensor(given):
    return given if isinstance(given, dict) else {"shape": given, "fill": "uniform"}
