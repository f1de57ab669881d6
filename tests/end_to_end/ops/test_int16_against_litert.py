"""LiteRT's reference kernels for int16 activations pass the bundled cases that they can take."""

import math

import pytest

from end_to_end.importers.flatbuffer_models import Builder
from numpy_kernels.cases import bundled_tests, verdict

_ACTIVATIONS = {(-math.inf, math.inf): 0, (0, math.inf): 1, (0, 6): 3}
_TABLES = {
    "conv_2d": "Conv2DOptions",
    "depthwise_conv_2d": "DepthwiseConv2DOptions",
    "fully_connected": "FullyConnectedOptions",
}


def run_in_litert(case):
    model, attrs, output = Builder("tflite"), case.attrs, case.outputs["output"]
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    x, weights, bias = case.inputs.values()
    scales, axis = list(weights.channel_scales or [weights.scale]), weights.channel_axis
    inputs = [
        model.tensor("INT16", x.shape, scale=[x.scale]),
        model.tensor("INT8", weights.shape, weights.data, scales, axis=axis),
        model.tensor(
            bias.dtype.upper(), bias.shape, bias.data, [x.scale * scale for scale in scales]
        ),
    ]
    options = {"fusedActivationFunction": _ACTIVATIONS[attrs["activation"]]}
    if case.op == "fully_connected":
        options["keepNumDims"] = attrs["keep_dims"]
    else:
        names = ("strideH", "strideW", "dilationHFactor", "dilationWFactor")
        options |= zip(names, (*attrs["strides"], *attrs["dilations"]), strict=True)
        options["padding"] = int(attrs["padding"] != "same")
        options["depthMultiplier"] = attrs.get("depth_multiplier")
    y = model.tensor("INT16", output.shape, scale=[output.scale])
    model.add(case.op.upper(), inputs, y, _TABLES[case.op], **options)
    kernels = OpResolverType.BUILTIN_REF
    interpreter = Interpreter(model_content=model.packed(), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x.data)
    interpreter.invoke()
    return interpreter.get_tensor(y)


@pytest.mark.parametrize("op", _TABLES)
def test_litert_passes(op):
    (test,) = (test for test in bundled_tests("int16") if test.name == f"{op}_16x8")
    plans = map(test.plan, range(len(test.matrix)))
    cases = [p.case() for p in plans if "bias" in p.inputs and not any(p.attrs.get("pads", ()))]
    cases = [case for case in cases if case.attrs["activation"] in _ACTIVATIONS]
    cases = [case for case in cases if case.attrs.get("layout") != "nchw"]
    cases = [case for case in cases if case.inputs["bias"].dtype == "int64"]
    assert len(cases) >= 12
    verdicts = {case.id: verdict(case, run_in_litert(case)) for case in cases}
    assert {name: one.message for name, one in verdicts.items() if not one.passed} == {}
