"""Draws explain.svg: plants a fault in a copy of the NEON kernels and records `optest explain`.

Run it as `python docs/explain_svg.py`.
"""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

DOCS = Path(__file__).resolve().parent
COMMAND = "optest explain batch_norm_demo --backend neon"
SPEC = """\
op: batch_norm
tests:
  - name: batch_norm_demo
    inputs:
      input: {dtype: float32, shape: [1, 2, 2, 39], fill: uniform}
      mean: {shape: [39], fill: uniform}
      variance: {shape: [39], fill: {kind: uniform, low: 0.5, high: 2}}
      gamma: {shape: [39], fill: uniform}
      beta: {shape: [39], fill: uniform}
"""
# The loop over channels forgets its tail.
FAULT = ("for (; c < channels; c += LANES)", "for (; c + LANES <= channels; c += LANES)")
# What optest colours on a terminal, and the marks of the map.
STYLES = {
    r"(?m)^FAIL .*": "bold red",
    r"(?m)^(Shrunk|Save it|To debug).*": "bold",
    r"(?m)(?<=\.)X+$": "bold red",
    r"(?m)^\$ .*": "bold green",
}


def transcript() -> str:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in ("neon", "common"):
            shutil.copytree(DOCS.parent / "kernels" / name, root / "kernels" / name)
        kernel = root / "kernels" / "neon" / "batch_norm.c"
        kernel.write_text(kernel.read_text().replace(*FAULT))
        (root / "specs").mkdir()
        (root / "specs" / "demo.yaml").write_text(SPEC)
        command = [sys.executable, "-m", *COMMAND.split()]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    if done.returncode != 1:
        sys.exit(f"the planted fault did not fail the case:\n{done.stdout}{done.stderr}")
    return f"$ {COMMAND}\n{done.stdout}"


def main() -> None:
    text = Text(transcript())
    for pattern, style in STYLES.items():
        text.highlight_regex(pattern, style)
    console = Console(record=True, width=100, file=io.StringIO())
    console.print(text)
    svg = console.export_svg(title="optest explain", unique_id="explain")
    # rich links its font from the web; the reader's own monospace font will do.
    svg = re.sub(r"\s*@font-face \{.*?\}|\s*<!--.*?-->", "", svg, flags=re.DOTALL)
    (DOCS / "explain.svg").write_text(svg.replace("Fira Code, ", ""), encoding="utf-8")


if __name__ == "__main__":
    main()
