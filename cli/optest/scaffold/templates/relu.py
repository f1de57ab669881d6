import numpy as np

import optest


def run(case: optest.Case) -> dict[str, object]:
    """optest calls this for every case."""
    if case.op != "relu" or case.inputs["input"].dtype != "float32":
        raise optest.Unsupported("only float32 relu")
    x, output = case.inputs["input"], case.outputs["output"]
    if (output.dtype, output.shape) != (x.dtype, x.shape):
        raise optest.Rejected("the output must be like the input")
    return {"output": np.maximum(x.data, np.float32(0))}
