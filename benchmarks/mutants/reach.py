"""Which C files and which operators can reach a line, by the references in the compiler's IR."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath

from mutation import NEON, Mutant

# The C file and the name. The file is empty for a symbol that other files can name.
Symbol = tuple[str, str]
# The file and the first line of a function.
Place = tuple[str, int]

_DEFINITION = re.compile(
    r"^define [^@]*@([\w.]+).*?^}|^@([\w.]+) = (?!external)[^\n]*", re.M | re.S
)
_LOCAL = re.compile(r"(define|\S+ =) (internal|private) ")
_FILE = re.compile(r'^(!\d+) = !DIFile\(filename: "(.*?)"', re.M)
_FUNCTION = re.compile(r'DISubprogram\(name: "(\w+)", scope: !\d+, file: (!\d+), line: (\d+)')
_STRING = re.compile(r'^@([\w.]+) = .* c"(\w+)\\00"', re.M)
# The function that calls this names an operator, and the kernel for it.
_REGISTRATION = re.compile(r"@optest_register\w*\(")
_STATIC_FUNCTION = re.compile(r"(INLINE|static) [^=(]*\(")


class Reach:
    def __init__(self, ir_by_source: dict[str, str], operators: set[str]) -> None:
        self._references: dict[Symbol, set[Symbol]] = {}
        self._in_source: dict[str, set[Symbol]] = defaultdict(set)
        self._at: dict[Place, dict[str, Symbol]] = defaultdict(dict)
        self._strings: dict[Symbol, str] = {}
        self._registrations: list[Symbol] = []
        for source, ir in ir_by_source.items():
            self._read(source, ir)
        self._used_by: dict[str, set[Symbol]] = defaultdict(set)
        for registration in self._registrations:
            for name in operators & self._strings_given_by(registration):
                self._used_by[name] |= self._reached_from(registration)

    def sources_to_compile(self, mutant: Mutant, includers: list[str]) -> list[str]:
        """Those that use the mutant's function. At least one, which shows whether it compiles."""
        place = _function_around(mutant)
        if place is None or not _STATIC_FUNCTION.match(_lines(mutant)[place[1] - 1]):
            return includers
        return [source for source in includers if source in self._at[place]] or includers[:1]

    def operators_using(self, mutant: Mutant, changed: Iterable[str]) -> set[str]:
        """Those that can call the mutant's function. Outside a body, anything in a changed file."""
        place = _function_around(mutant)
        if place and place[1] < mutant.line() and self._at[place]:
            symbols = {self._at[place].get(source) for source in changed}
        else:
            symbols = {symbol for source in changed for symbol in self._in_source[source]}
        return {name for name, used in self._used_by.items() if not used.isdisjoint(symbols)}

    def _read(self, source: str, ir: str) -> None:
        texts = {found[1] or found[2]: found[0] for found in _DEFINITION.finditer(ir)}

        def symbol(name: str) -> Symbol:
            return (source if _LOCAL.match(texts.get(name, "")) else "", name)

        for name, text in texts.items():
            self._in_source[source].add(symbol(name))
            self._references[symbol(name)] = set(map(symbol, re.findall(r"@([\w.]+)", text)))
            if _REGISTRATION.search(text):
                self._registrations.append(symbol(name))
        self._strings |= {symbol(name): text for name, text in _STRING.findall(ir)}
        files = {number: PurePath(path).name for number, path in _FILE.findall(ir)}
        for name, file, line in _FUNCTION.findall(ir):
            if symbol(name) not in self._registrations:
                self._at[files[file], int(line)][source] = symbol(name)

    def _strings_given_by(self, registration: Symbol) -> set[str]:
        """As arguments, or in a structure whose initial value is a constant."""
        direct = self._references[registration]
        fields = (self._references[one] for one in direct if one[1].startswith("__const."))
        return {self._strings[one] for one in direct.union(*fields) if one in self._strings}

    def _reached_from(self, start: Symbol) -> set[Symbol]:
        reached, waiting = {start}, [start]
        while waiting:
            new = self._references.get(waiting.pop(), set()) - reached
            reached |= new
            waiting += new
        return reached


def _function_around(mutant: Mutant) -> Place | None:
    """The last line that is not indented, if it may begin a function."""
    lines = _lines(mutant)
    if mutant.original.startswith("#"):
        return None
    for number in range(mutant.line(), 0, -1):
        text = lines[number - 1]
        if text[:1].strip() and not text.startswith(("#if", "#else", "#endif")):
            return (mutant.file, number) if text[0].isalpha() else None
    return None


def _lines(mutant: Mutant) -> list[str]:
    return (NEON / mutant.file).read_text(encoding="utf-8").splitlines()
