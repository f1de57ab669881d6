"""Small projects and result files for the tests of reports."""

import json

HOSTILE = (
    "</script><script>document.title='owned'</script><img src=x onerror=\"document.title='owned'\">"
    " <!-- ]]> &amp; | `` ``` [link](x) </pre></details> \x1b[31m\x00\x07\x9b\u202e\uffff"
    "\n::error::owned\n```\n\n# owned\n[[ATTACHMENT|secret]] @data@"
)

# A case's width chooses what the backend does with it.
WIDTHS = {
    **{"pass": 1, "fail": 2, "crash": 3, "unsupported": 4},
    **{"skip": 5, "xfail": 6, "xpass": 7, "flaky": 8},
}

_SPEC = """
op: mean
tests:
  - name: probe
    matrix:
      w: {from: 1, to: 8}
    inputs:
      input: {dtype: float32, shape: [3, 2, $w], fill: uniform}
    attrs: {axes: [1]}
"""

_BACKEND = """
import os
import optest

def run(case):
    width = case.inputs["input"].shape[-1]
    if width == 3:
        os.abort()
    if width == 4:
        raise optest.Unsupported("no kernel for four")
    output = optest.reference(case)["output"].copy()
    if width in (2, 6, 8):
        output[..., -1] += 1
    return {"output": output}
"""

_LIST = """
probe_w5 skip  # too slow
probe_w6 xfail # wrong tail
probe_w7 xfail
probe_w8 flaky
"""


def write_probe(project):
    """specs/probe.yaml and mixed.py, which has every outcome of WIDTHS."""
    project.write("specs/probe.yaml", _SPEC)
    project.write("mixed.py", _BACKEND)
    project.write("mixed.skiplist", _LIST)
    return "specs/probe.yaml", "--backend", "mixed.py", "-j", "1"


def record(name, outcome="pass", **fields):
    contract = {"id": f"GeneratedTests.{name}", "op": "mean", "tags": [], "message": ""}
    return contract | {"variant": {"target": "host"}, "outcome": outcome} | fields


def write_results(project, name, records, backend=None, **run):
    content = {"version": 1, "backend": {"name": "lib"} | (backend or {}), "summary": {}}
    content |= {"cases": records} | ({"run": run} if run else {})
    return project.write(name, json.dumps(content).encode())


def write_hostile(project):
    """A result file with HOSTILE in every text."""
    texts = ("op", "message", "test", "dtype", "entry", "reason", "diagnosis", "output", "replay")
    fields = dict.fromkeys(texts, HOSTILE) | {"tags": [HOSTILE]}
    element = dict.fromkeys(("got", "expected", "bound"), HOSTILE) | {"index": [0]}
    fields["mismatch"] = {"output": HOSTILE, "shape": [1], "wrong": 1, "worst": [element]}
    fields["mismatch"] |= {"map": [HOSTILE], "map_legend": HOSTILE}
    backend = dict.fromkeys(("name", "compiler", "version"), HOSTILE) | {"contract": {HOSTILE: 1}}
    records = [record(HOSTILE + outcome, outcome, **fields) for outcome in ("fail", "skip", "pass")]
    return write_results(project, "hostile.json", records, backend, tier=HOSTILE, shard=[1, 2])
