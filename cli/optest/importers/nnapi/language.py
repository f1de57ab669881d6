"""Executes one spec with the language's names in scope. Call it only in a child process."""

import math
import os
import random
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from optest.importers.nnapi import examples, operands, variations
from optest.importers.nnapi.graph import Expansion


class DynamicInputGenerator:
    """nnfw's helper, which hides a tensor's shape by putting a RESHAPE before it."""

    def __init__(
        self,
        model: operands.Model,
        model_input_shape_list: Sequence[int],
        tensor_type: str = "TENSOR_FLOAT32",
    ) -> None:
        given = operands.Input("model_input", (tensor_type, model_input_shape_list))
        shape = operands.Input("new_shape", ("TENSOR_INT32", [len(model_input_shape_list)]))
        hidden = operands.Internal("reshaped", (tensor_type, []))
        model.Operation("RESHAPE", given, shape).To(hidden)
        self.getModelInput = lambda: given
        self.getShapeInput = lambda: shape
        self.getTestNodeInput = lambda: hidden


def spec_name(path: Path) -> str:
    return path.name.partition(".")[0]


def execute(path: Path, *, android_names: bool) -> list[Expansion]:
    names = {
        name: value
        for module in (operands, variations, examples)
        for name, value in vars(module).items()
        if name[0].isupper() and getattr(value, "__module__", None) == module.__name__
    }
    names |= {"Configuration": SimpleNamespace(), "DynamicInputGenerator": DynamicInputGenerator}
    for name in ("test_generator", "dynamic_tensor"):
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(names)
    sys.path.append(str(path.parent))
    sys.dont_write_bytecode = True
    # So that a spec that draws its data gives the same tests each time.
    random.seed(0)
    np.random.seed(0)
    # Upstream runs specs among its own globals, so they use these modules without importing them.
    scope: dict[str, Any] = {"math": math, "os": os, "re": re, "sys": sys, "np": np, **names}
    scope |= {"__name__": "__main__", "__file__": str(path)}
    exec(compile(path.read_bytes(), str(path), "exec"), scope)
    return examples.expand(spec_name(path), android_names=android_names)
