"""Speed and memory against their targets: `python benchmarks/speed [SECTION]...`."""

import compileall
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measure import HERE, OPTEST, Row, side_by_side, timed

from optest.files import project
from optest.judge.verdict import judge
from optest.model.contract import STRICT
from optest.model.names import name_of
from optest.ops.evaluate import expect, reference
from optest.spec.plan import plan_of

EMULATED_NEON = (OPTEST, "run", "--backend", "neon", "--launcher", "embedded")
FIRST_FOUR = [f"--op={op}" for op in ("instance_norm", "local_response_norm", "batch_norm", "mean")]
RELEASE = "89f56b0"
ONE_CASE = ("-k", "mean_typed_float32")


def small_cases(folder: Path, count: int) -> list[str]:
    """Writes a spec, and returns the command that runs it on a Python backend."""
    (folder / f"{count}.yaml").write_text(f"""
        op: mean
        tests:
          - name: small
            matrix:
              h: {{from: 1, to: 10}}
              w: {{from: 1, to: 20}}
              repeat: {{from: 1, to: {count // 200}}}
            inputs: {{input: {{dtype: float32, shape: [2, $h, $w], fill: uniform}}}}
            attrs: {{axes: [-1]}}
        """)
    return [OPTEST, "run", f"{count}.yaml", "--backend", str(HERE / "numpy_mean.py")]


def throughput(folder: Path) -> Iterator[Row]:
    for name in ("plain_suite.py", "numpy_mean.py"):
        shutil.copy(HERE / name, folder)
    # Without the plugins that happen to be installed, which would slow it.
    plain = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "plain_suite.py"]
    seconds = side_by_side([small_cases(folder, 5000), plain], folder, runs=5)
    ours, pytests = (5000 / each for each in seconds)
    runner = timed([sys.executable, HERE / "onnx_runner.py"], folder)
    onnxs = int(runner.output.split()[-1]) / runner.seconds
    yield Row("5,000 small cases, Python backend", f"{ours:,.0f} cases/s")
    for name, rate, target in (("plain pytest", pytests, 5), ("ONNX's runner", onnxs, 10)):
        measured = f"{ours / rate:.1f}× its {rate:,.0f} cases/s"
        yield Row(f"  against {name}", measured, f"≥ {target}×", ours >= target * rate)


def start_up(folder: Path) -> Iterator[Row]:
    replay = (*EMULATED_NEON, *ONE_CASE)
    timed(replay, folder)
    commands = [(sys.executable, "-c", "import numpy"), (OPTEST, "--help"), replay]
    numpys, *ours = side_by_side(commands, folder, runs=15)
    names = ("optest --help", "Replay of one neon case")
    for name, seconds, target in zip(names, ours, (1, 4), strict=True):
        measured = f"{seconds / numpys:.2f}× `import numpy` ({numpys * 1000:.0f} ms)"
        yield Row(name, measured, f"≤ {target}×", seconds <= target * numpys)


def building(folder: Path) -> Iterator[Row]:
    shutil.copytree(project.BUNDLED / "kernels", folder / "kernels")
    cold = {name: str(folder / "cache") for name in ("OPTEST_CACHE_DIR", "ZIG_GLOBAL_CACHE_DIR")}
    seconds = timed((*EMULATED_NEON, *ONE_CASE), folder, cold).seconds
    yield Row("First neon build, cold cache", f"{seconds:.1f} s", "< 20 s", seconds < 20)
    with (folder / "kernels" / "neon" / "mean.c").open("a") as source:
        source.write("int edited;\n")
    said = timed((*EMULATED_NEON, "--op", "mean"), folder, cold).output
    compiled = said.partition("Compiling ")[2].partition(" of neon")[0]
    yield Row("Compiled after an edit to mean.c", compiled, "mean.c", compiled == "mean.c")


def quick_tier(folder: Path) -> Iterator[Row]:
    timed((*EMULATED_NEON, *ONE_CASE), folder)
    four = timed((*EMULATED_NEON, *FIRST_FOUR, "-j2"), folder).seconds
    one, two = side_by_side([(*EMULATED_NEON, f"-j{jobs}") for jobs in (1, 2)], folder, runs=1)
    yield Row("Quick tier on emulated neon, first four", f"{four:.1f} s", "< 15 s", four < 15)
    yield Row("  all operators", f"{two:.1f} s", "< 45 s", two < 45)
    yield Row("  two jobs against one", f"{one / two:.2f}×", "≥ 1.6×", one / two >= 1.6)


def release(folder: Path) -> Iterator[Row]:
    """Both versions get the cases that the first release's neon runs."""
    (old := folder / "release").mkdir()
    archive = subprocess.run(
        ["git", "-C", HERE.parents[1], "archive", RELEASE], capture_output=True
    )
    if archive.returncode:
        sys.exit(f"this section needs a clone that has commit {RELEASE}")
    subprocess.run(["tar", "-xC", old], input=archive.stdout, check=True)
    compileall.compile_dir(old / "cli", quiet=1)
    of_release = {"PYTHONPATH": str(old / "cli")}
    timed((*EMULATED_NEON, "--json", "all.json"), folder, of_release)
    records = json.loads((folder / "all.json").read_text())["cases"]
    ids = sorted({name_of(one["id"]) for one in records if one["outcome"] != "unsupported"})
    # The release has no --filter-file, and one argument cannot hold them all.
    filters = (f"-k{':'.join(ids[start : start + 500])}" for start in range(0, len(ids), 500))
    theirs = (*EMULATED_NEON, *filters, "-j2")
    ours = (*theirs, "--suite", "1")
    timed((*EMULATED_NEON, *ONE_CASE), folder)
    rounds = [(timed(ours, folder), timed(theirs, folder, of_release)) for _ in range(3)]
    wall = statistics.median(now.seconds / then.seconds for now, then in rounds)
    cpu = statistics.median(now.cpu_seconds / then.cpu_seconds for now, then in rounds)
    what = f"{len(ids):,} neon cases against release {RELEASE}"
    yield Row(what, f"{wall:.2f}× ({cpu:.2f}× in processor time)", "≤ 0.67×", wall <= 2 / 3)


def scale(folder: Path) -> Iterator[Row]:
    forms = ("other_{0}", "other_{0}_*", "*_h{0}_other*", "small_h1_w1_repeat{0}?  flaky")
    lines = (forms[number % len(forms)].format(number) for number in range(5000))
    (folder / "skiplist").write_text("\n".join(lines))
    flags = ["--skiplist", "skiplist", "--json", "results.json"]
    small, large = (
        timed(small_cases(folder, count) + flags, folder, watch_memory=True)
        for count in (10_000, 100_000)
    )
    ratio = large.seconds / small.seconds
    yield Row("100,000 cases against 10,000: time", f"{ratio:.1f}×", "≤ 11×", ratio <= 11)
    memory = f"{large.peak_megabytes:.0f} MB against {small.peak_megabytes:.0f} MB"
    yield Row("  memory of all processes", memory, "< 300 MB", large.peak_megabytes < 300)


def million(folder: Path) -> Iterator[Row]:
    command = [*small_cases(folder, 1_000_000), "-j2", "--json", "results.json"]
    run = timed(command, folder, watch_memory=True)
    measured = f"{run.peak_megabytes:.0f} MB, in {run.seconds:.0f} s"
    yield Row("1,000,000 cases: all processes", measured, "< 300 MB", run.peak_megabytes < 300)


def large_tensors(folder: Path) -> Iterator[Row]:
    """neon in the embedded emulator, which holds the tensors too."""
    x = {"dtype": "float32", "shape": [1, 512, 512, 64], "fill": "uniform"}
    megabytes = 4 * 512 * 512 * 64 / 1e6
    tests = {
        "relu": {"inputs": {"input": x}},
        "add": {"inputs": {"lhs": x, "rhs": x | {"shape": [64]}}},
        "mean": {"inputs": {"input": x}, "attrs": {"axes": [3]}},
        "instance_norm": {"inputs": {"input": x}},
    }
    timed((*EMULATED_NEON, *ONE_CASE), folder)
    for op, test in tests.items():
        (folder / "large.yaml").write_text(json.dumps({"op": op, "tests": [{"name": "t", **test}]}))
        run = timed((*EMULATED_NEON, "large.yaml"), folder, watch_memory=True)
        largest, together = run.largest_megabytes / megabytes, run.peak_megabytes / megabytes
        measured = f"{largest:.1f}× ({together:.1f}× in all processes)"
        yield Row(f"Memory of {op} on {megabytes:.0f} MB", measured, "≤ 6×", largest <= 6)


def convolution(folder: Path) -> Iterator[Row]:
    shapes = {"input": [1, 224, 224, 64], "filter": [64, 3, 3, 64], "bias": [64]}
    inputs = {
        name: {"dtype": "float32", "shape": shape, "fill": "uniform"}
        for name, shape in shapes.items()
    }
    test = {"name": "large", "op": "conv_2d", "inputs": inputs, "attrs": {"padding": "same"}}
    case = plan_of(test).case()
    outputs, started = reference(case), time.perf_counter()
    passed = judge(case, expect(case), outputs, STRICT).passed
    seconds = time.perf_counter() - started
    what = "Reference and judging, 3×3 on 1×224×224×64"
    yield Row(what, f"{seconds:.1f} s", "< 5 s", passed and seconds < 5)


USUAL = (throughput, start_up, building, quick_tier, release, scale, large_tensors, convolution)
SECTIONS = {section.__name__: section for section in (*USUAL, million)}


def main(names: list[str]) -> int:
    if unknown := set(names) - SECTIONS.keys():
        sys.exit(f"unknown section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")
    # As pip does on installing. An editable install may not be allowed to write bytecode itself.
    compileall.compile_dir(Path(project.__file__).parents[1], quiet=1)
    missed = False
    for name in names or [section.__name__ for section in USUAL]:
        with tempfile.TemporaryDirectory() as folder:
            for row in SECTIONS[name](Path(folder)):
                line = f"{row.what:44} {row.measured:34} {row.target:9}{' MISSED' * (not row.met)}"
                print(line.rstrip(), flush=True)
                missed |= not row.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
