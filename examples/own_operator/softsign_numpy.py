import numpy as np

import optest


def run(case):
    if case.op != "softsign":
        raise optest.Unsupported("only softsign")
    x, knee = case.inputs["input"].data, np.float32(case.attrs["knee"])
    if not knee > 0:
        raise optest.Rejected("knee must be above 0")
    return {"output": x / (knee + np.abs(x))}
