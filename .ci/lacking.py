"""Fails unless the named operators are just those of which a library computed nothing.

An adapter or a delegate may decline any case, so an operator could otherwise drop out unnoticed.

usage: python lacking.py RESULTS.json [OPERATOR...]
"""

import json
import sys
from pathlib import Path

results, *lacking = sys.argv[1:]
valid = [
    case
    for case in json.loads(Path(results).read_text())["cases"]
    if "negative" not in case["tags"]
]
idle = {case["op"] for case in valid} - {case["op"] for case in valid if case["outcome"] == "pass"}
if differing := idle ^ set(lacking):
    sys.exit(f"{results}: not as expected for {', '.join(sorted(differing))}")
