"""The result file."""

from pathlib import Path

import msgspec
from msgspec import structs

from optest.files.atomic import writing
from optest.results import Results


def write_json(results: Results, path: Path) -> None:
    """One case a line, so that the file can be searched and compared as text."""
    encode = msgspec.json.Encoder().encode
    with writing(path) as file:
        file.write(encode(structs.replace(results, cases=[])).removesuffix(b"]}"))
        for position, record in enumerate(results.cases):
            file.write((b",\n" if position else b"\n") + encode(record))
        file.write(b"\n]}\n")
