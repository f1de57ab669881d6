"""Prints the table of instructions per element in docs/bench.md, and checks the kernels' targets.

It needs no QEMU. Exits 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

OPERATORS = ("batch_norm", "instance_norm", "local_response_norm", "mean")
COLUMNS = {
    "Scalar C": ("scalar", "--target", "aarch64"),
    "NEON": ("neon",),
    "SVE 128": ("sve", "--vl", "128"),
    "SVE 512": ("sve", "--vl", "512"),
}
NEON_LIMITS = {"batch_norm": 1.4, "instance_norm": 3.0, "mean": 0.6}
# For an operator with no limit of its own.
SHARE_OF_SCALAR = 0.25

# By operator and layout.
Counts = dict[tuple[str, str], float]


def count(flags: tuple[str, ...]) -> Counts:
    command = [sys.executable, "-m", "optest", "bench", "--launcher", "embedded", "--backend"]
    command += [*flags, *(f"--op={op}" for op in OPERATORS), "--json", "counts.json"]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode:
            sys.exit(done.stdout)
        cases = json.loads(Path(folder, "counts.json").read_text())["cases"]
    return {(c["op"], c["id"].rpartition("_")[2]): c["cost"]["per_element"] for c in cases}


def neon_limit(row: tuple[str, str], columns: dict[str, Counts]) -> float:
    return NEON_LIMITS.get(row[0]) or SHARE_OF_SCALAR * columns["Scalar C"][row]


def misses(columns: dict[str, Counts]) -> Iterator[str]:
    for row, neon in columns["NEON"].items():
        if neon > neon_limit(row, columns):
            yield f"{' '.join(row)}: NEON is over its target"
        if columns["SVE 512"][row] >= neon:
            yield f"{' '.join(row)}: SVE at 512 bits executes no fewer than NEON"


def main() -> None:
    columns = {name: count(flags) for name, flags in COLUMNS.items()}
    print(f"| Operator | Layout | {' | '.join(columns)} | NEON's target |")
    print("|---|---|" + "--:|" * (len(columns) + 1))
    for row in columns["NEON"]:
        figures = (*(counts[row] for counts in columns.values()), neon_limit(row, columns))
        print(f"| `{row[0]}` | {row[1]} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")
    sys.exit("\n".join(misses(columns)) or 0)


if __name__ == "__main__":
    main()
