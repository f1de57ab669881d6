"""The kernel under test, for optest and for the plain pytest suite."""


def mean(x, axes):
    return x.mean(axes)


def run(case):
    return {"output": mean(case.inputs["input"].data, case.attrs["axes"])}
