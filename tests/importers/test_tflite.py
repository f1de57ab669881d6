from importlib import import_module
from types import ModuleType

import numpy as np
import pytest
import yaml

from harness import needs

SCHEMAS = {
    "tflite": ("ai_edge_litert.schema_py_generated", b"TFL3"),
    "circle": ("circle_schema.v0_10.circle", b"CIR0"),
}


class Builder:
    """A model whose first tensor is its input, and whose last is its output."""

    def __init__(self, suffix):
        module, self.identifier = SCHEMAS[suffix]
        needs(modules=[module.partition(".")[0]])
        self.schema = import_module(module)
        self.buffers, self.tensors, self.codes, self.operators = [self.make("Buffer")], [], [], []

    def find(self, table, suffix=""):
        holder = getattr(self.schema, table)
        return getattr(holder if isinstance(holder, ModuleType) else self.schema, table + suffix)

    def make(self, table, **fields):
        made = self.find(table, "T")()
        vars(made).update(fields)
        return made

    def tensor(self, element, shape, data=None, scale=None, zero=0, axis=0, **fields):
        if data is not None:
            stored = np.asarray(data, element.lower()).ravel().view(np.uint8)
            self.buffers.append(self.make("Buffer", data=stored))
            fields["buffer"] = len(self.buffers) - 1
        if scale:
            quantisation = {"scale": scale, "zeroPoint": [zero] * len(scale)}
            quantisation["quantizedDimension"] = axis
            fields["quantization"] = self.make("QuantizationParameters", **quantisation)
        fields |= {"name": f"t{len(self.tensors)}", "shape": shape}
        fields["type"] = getattr(self.find("TensorType"), element)
        self.tensors.append(self.make("Tensor", **fields))
        return len(self.tensors) - 1

    def add(self, kind, inputs, output, table=None, **options):
        code = getattr(self.find("BuiltinOperator"), kind)
        codes = {"builtinCode": code, "deprecatedBuiltinCode": min(code, 127)}
        self.codes.append(self.make("OperatorCode", **codes))
        fields = {"opcodeIndex": len(self.codes) - 1, "inputs": inputs, "outputs": [output]}
        if table:
            fields["builtinOptions"] = self.make(table, **options)
            fields["builtinOptionsType"] = getattr(self.find("BuiltinOptions"), table)
        self.operators.append(self.make("Operator", **fields))
        return output

    def packed(self):
        ends = {"inputs": [0], "outputs": [len(self.tensors) - 1]}
        graph = self.make("SubGraph", tensors=self.tensors, operators=self.operators, **ends)
        parts = {"operatorCodes": self.codes, "subgraphs": [graph], "buffers": self.buffers}
        builder = import_module("flatbuffers").Builder()
        builder.Finish(self.make("Model", version=3, **parts).Pack(builder), self.identifier)
        return bytes(builder.Output())


def imported(project, name, model, *flags):
    project.write(name, model.packed())
    done = project.importing("model", name, "--out", "out", *flags)
    assert done.code == 0, done.text
    tests = yaml.safe_load((project.root / "out/model_net.yaml").read_text())["tests"]
    results = project.run("out", "--backend", "reference").outcomes
    assert results == {test["name"]: "pass" for test in tests}
    return done, {test["op"]: test for test in tests}


@pytest.mark.parametrize("suffix", SCHEMAS)
def test_layers_keep_their_attributes_quantisation_and_weights(project, suffix):
    model = Builder(suffix)
    x = model.tensor("INT8", [1, 8, 6, 1], scale=[0.5], zero=-3)
    weights = model.tensor("INT8", [1, 3, 1, 2], range(6), scale=[0.25, 0.125], axis=3)
    bias = model.tensor("INT32", [2], [7, -7], scale=[0.125, 0.0625])
    y = model.tensor("INT8", [1, 4, 6, 2], scale=[2.0], zero=5)
    options = {"strideH": 2, "strideW": 1, "fusedActivationFunction": 3}
    model.add("DEPTHWISE_CONV_2D", [x, weights, bias], y, "DepthwiseConv2DOptions", **options)
    y = model.add("DEQUANTIZE", [y], model.tensor("FLOAT32", [1, 4, 6, 2]))
    y = model.add("HARD_SWISH", [y], model.tensor("FLOAT32", [1, 4, 6, 2]))
    halves = model.tensor("FLOAT16", [7, 48], range(336))
    weights = model.add("DEQUANTIZE", [halves], model.tensor("FLOAT32", [7, 48]))
    y = model.add("FULLY_CONNECTED", [y, weights, -1], model.tensor("FLOAT32", [1, 7]))
    for _ in range(2):
        y = model.add("SOFTMAX", [y], model.tensor("FLOAT32", [1, 7]), "SoftmaxOptions", beta=2.0)
    done, tests = imported(project, f"net.{suffix}", model)
    assert "unknown operator HARD_SWISH (1):\n  t5" in done.stdout
    assert "6 of 7 layers are covered, by 5 tests" in done.stdout
    depthwise = tests["depthwise_conv_2d"]
    assert depthwise["attrs"] == {
        "padding": "same",
        "strides": [2, 1],
        "activation": "relu6",
        "depth_multiplier": 2,
    }
    assert depthwise["inputs"]["filter"]["scale"] == [0.25, 0.125]
    assert depthwise["inputs"]["bias"]["data"] == [7, -7]
    assert depthwise["inputs"]["input"]["zero_point"] == -3
    assert depthwise["outputs"]["output"]["scale"] == 2
    stored = np.load(project.root / "out" / tests["fully_connected"]["inputs"]["weights"]["file"])
    assert stored.ravel().tolist() == list(range(336))
    assert tests["softmax"]["attrs"] == {"beta": 2}


def test_circles_own_operators(project):
    model = Builder("circle")
    x, gamma = model.tensor("FLOAT32", [1, 4, 4, 2]), model.tensor("FLOAT32", [2], [2, 3])
    y, z = (model.tensor("FLOAT32", [1, 4, 4, 2]) for _ in range(2))
    model.add("INSTANCE_NORM", [x, gamma, gamma], y, "InstanceNormOptions", epsilon=0.25)
    model.add("RMS_NORM", [y, gamma], z, "RmsNormOptions", epsilon=0.5)
    _, tests = imported(project, "net.circle", model)
    assert tests["instance_norm"]["attrs"] == {"epsilon": 0.25}
    assert tests["rms_norm"]["attrs"] == {"epsilon": 0.5}


@pytest.mark.parametrize(("flags", "length"), [([], 64), (["--shape", "t0=1x5x3"], 5)])
def test_dynamic_lengths_pass_through_operators_that_optest_lacks(project, flags, length):
    model = Builder("tflite")
    x, y, z = (model.tensor("FLOAT32", [1, 1, 3], shapeSignature=[-1, -1, 3]) for _ in range(3))
    model.add("TANH", [model.add("ABS", [x], y)], z)
    _, tests = imported(project, "net.tflite", model, *flags)
    assert tests["tanh"]["inputs"]["input"]["shape"] == [1, length, 3]


def test_a_file_that_is_cut_short_is_refused(project):
    model = Builder("tflite")
    model.add("TANH", [model.tensor("FLOAT32", [3])], model.tensor("FLOAT32", [3]))
    project.write("net.tflite", model.packed()[:60])
    done = project.importing("model", "net.tflite", "--out", "out")
    assert done.code == 2
    assert "net.tflite: is damaged or cut short" in done.stderr
