"""Prints the table of neon's instructions against Arm Compute Library's in docs/bench.md.

It needs `optest setup qemu` and `optest setup acl_neon`. Exits 1 if neon is wrong anywhere, or
executes more than the library, with i8mm or without. A row that is known to fall short has a
limit of its own.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from models import MODELS, TYPES, case_name, tests

# Dot products are the newest instructions that neon uses. With i8mm the library has more.
SAME_INSTRUCTIONS, WITH_I8MM = "cortex-a76", "neoverse-n2"
LIBRARY = ("acl_neon", "--option", "version=24.11")
# The library uses Winograd's method, which the strict contract does not allow.
OWN_LIMITS = {"convolution_3x3_14x14x32_to_32_float32": 500_000}

# By case. One with a wrong result is left out.
Counts = dict[str, float]


def count(spec: Path, cpu: str, *backend: str) -> Counts:
    results = spec.with_name("counts.json")
    results.unlink(missing_ok=True)
    command = [sys.executable, "-m", "optest", "bench", str(spec), "--launcher", "qemu"]
    command += ["--cpu", cpu, "--json", str(results), "--backend", *backend]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if not results.exists():
        sys.exit(done.stdout or f"{backend[0]} was not measured")
    cases = json.loads(results.read_text(encoding="utf-8"))["cases"]
    return {c["id"].partition(".")[2]: c["cost"]["per_call"] for c in cases if c["cost"]}


def ratio(name: str, ours: Counts, theirs: Counts) -> str:
    if name not in ours:
        return "neon is wrong"
    if name not in theirs:
        return "ACL is wrong"
    text = f"{ours[name] / theirs[name]:.2f}"
    return f"**{text}**" if ours[name] > theirs[name] else text


def print_table(ours: Counts, theirs: Counts, with_i8mm: Counts) -> None:
    quantised = [kind for kind in TYPES if kind != "float32"]
    heads = [*TYPES, *(f"{kind}, i8mm" for kind in quantised)]
    print(f"| Layer | {' | '.join(heads)} |\n|---|{'--:|' * len(heads)}")
    for model, layers in MODELS.items():
        print(f"| **{model}** |{' |' * len(heads)}")
        for layer in layers:
            names = {kind: case_name(layer, kind) for kind in layer.types}
            cells = dict.fromkeys(heads, "")
            for kind, name in names.items():
                cells[kind] = f"{ours.get(name, 0) / 1000:,.0f}k, {ratio(name, ours, theirs)}"
                if kind in quantised:
                    cells[f"{kind}, i8mm"] = ratio(name, ours, with_i8mm)
            print(f"| {layer.title} | {' | '.join(cells.values())} |")


def write_spec(path: Path, kinds: list[str]) -> Path:
    chosen = [test for test in tests() if test["name"].rpartition("_")[2] in kinds]
    path.write_text(json.dumps({"tests": chosen}), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spec", type=Path, help="only write the layers to this spec file")
    if path := parser.parse_args().spec:
        write_spec(path, [*TYPES])
        return
    with tempfile.TemporaryDirectory() as folder:
        every = write_spec(Path(folder, "layers.yaml"), [*TYPES])
        quantised = write_spec(Path(folder, "quantised.yaml"), ["uint8", "int8"])
        ours = count(every, SAME_INSTRUCTIONS, "neon")
        theirs = count(every, SAME_INSTRUCTIONS, *LIBRARY)
        with_i8mm = count(quantised, WITH_I8MM, *LIBRARY)
    print_table(ours, theirs, with_i8mm)
    names = {test["name"] for test in tests()}
    over = {
        name
        for limits in (theirs | OWN_LIMITS, with_i8mm)
        for name in ours.keys() & limits.keys()
        if ours[name] > limits[name]
    }
    problems = [f"{name}: neon was not measured" for name in names - ours.keys()]
    problems += [f"{name}: neon executes more" for name in over]
    sys.exit("\n".join(sorted(problems)) or 0)


if __name__ == "__main__":
    main()
