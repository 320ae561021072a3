"""A rule test: an `.lp` file whose `%!` comments say how to run it and what to expect."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path
from typing import Any, get_args

from abduce.engines.problem import Solver
from abduce.fusion.measure.evidence import Method
from abduce.fusion.model.store import is_model
from abduce.program.language.source import Source, comments_of, screen
from abduce.program.solving import Status
from abduce.scene.naming import listing
from abduce.support.errors import InputError

MARK = "%!"
ANY_BUDGET = Fraction(1000)
"""δ when the test gives none. It leaves room for every conflict."""

_SETTINGS = ("load", "method", "model", "domain", "delta", "solvers", "time-limit")
_OF_ANSWER = ("status", "pred", "conflicts", "accepted")
_OF_ATOMS = ("holds", "not", "exactly")
_REPEATABLE = ("load", *_OF_ATOMS)
_DIRECTIVE = re.compile(r"([\w-]+)(?:\s+(-?[\w']+/\d+))?\s*:(.*)")
_DECIMAL = r"\d{1,20}|\d{0,20}\.\d{1,20}"


@dataclass(frozen=True)
class Directive:
    source: str
    line: int
    name: str
    value: str
    predicate: str = ""
    """The one that `exactly` is about."""

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def matching(self, pattern: str, wanted: str) -> str:
        if not re.fullmatch(pattern, self.value):
            raise self.refusal(f"{self.name} takes {wanted}, not {self.value!r}")
        return self.value

    def words(self, known: Sequence[str]) -> tuple[Any, ...]:
        one = "|".join(known)
        self.matching(rf"(?:{one})(?:[, ]+(?:{one}))*", f"some of {listing(known)}")
        return tuple(dict.fromkeys(re.split(r"[, ]+", self.value)))

    def path(self) -> Path:
        path = Path(self.source).parent / self.matching(r"[^\0]+", "a path")
        if not path.exists():
            raise self.refusal(f"there is no {path}")
        return path


@dataclass
class RuleTest:
    source: Source
    loads: list[Path] = field(default_factory=list)
    methods: tuple[Method, ...] = ()
    """With none, it runs as under `abduce solve`, without decision rules."""
    model: Path | None = None
    own_domain: bool = False
    delta: Fraction = ANY_BUDGET
    solvers: tuple[Solver, ...] = ("asp",)
    time_limit: float | None = None
    expected: list[Directive] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "RuleTest":
        test = cls(Source.read(path))
        given: dict[str, Directive] = {}
        for directive in _directives(test.source):
            first = given.setdefault(directive.name, directive)
            if first is not directive and directive.name not in _REPEATABLE:
                raise directive.refusal(f"{directive.name} is given on line {first.line} already")
            test._take(directive)
        if not test.expected:
            raise InputError(f"{path}: expects nothing; add a line such as `{MARK} holds: ATOM.`")
        if test.model and not test.methods:
            test.methods = ("default",)
        if test.methods and test.own_domain:
            raise given["domain"].refusal("a method or a model brings its own Π_helper and Π_dom")
        if "status" in given and given["status"].value in ("infeasible", "unknown"):
            for other in (d for d in test.expected if d.name != "status"):
                raise other.refusal(f"with the status {given['status'].value} there is no answer")
        return test

    def sources(self) -> list[Source]:
        return [self.source, *map(Source.read, dict.fromkeys(self.loads))]

    def _take(self, directive: Directive) -> None:
        match directive.name:
            case "load":
                self.loads.append(directive.path())
            case "method":
                self.methods = directive.words(get_args(Method))
            case "model":
                self.model = directive.path()
            case "domain":
                self.own_domain = directive.matching("own|shipped", "own or shipped") == "own"
            case "delta":
                share = rf"{_DECIMAL}|\d{{1,20}}/[1-9]\d{{0,19}}"
                self.delta = Fraction(directive.matching(share, "a share such as 0.05 or 1/20"))
            case "solvers":
                self.solvers = directive.words(get_args(Solver))
            case "time-limit":
                seconds = rf"(?=.*[1-9])(?:{_DECIMAL})"
                self.time_limit = min(float(directive.matching(seconds, "seconds above 0")), 1e6)
            case "status":
                directive.matching("|".join(get_args(Status)), listing(get_args(Status)))
            case "pred" | "conflicts":
                directive.matching(r"0|[1-9][0-9]{0,17}", "a whole number")
        if directive.name not in _SETTINGS:
            self.expected.append(directive)


def _directives(source: Source) -> Iterator[Directive]:
    known = (*_SETTINGS, *_OF_ANSWER, *_OF_ATOMS)
    for offset, comment in comments_of(source.text):
        if not comment.startswith(MARK):
            continue
        line, text = source.line(offset), comment.removeprefix(MARK).strip()
        found = _DIRECTIVE.fullmatch(text)
        if not found or bool(found[2]) != (found[1] == "exactly"):
            form = "exactly NAME/ARITY: ATOMS" if text.startswith("exactly") else "NAME: VALUE"
            raise InputError(f"{source.name}:{line}: write this line as `{MARK} {form}`")
        directive = Directive(source.name, line, found[1], found[3].strip(), found[2] or "")
        if directive.name not in known:
            close = get_close_matches(directive.name, known, 1)
            hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}"
            raise directive.refusal(f"there is no directive {directive.name}; {hint}")
        yield directive


def find_rule_tests(*places: Path | str) -> list[Path]:
    """The named files, and the `.lp` files at any depth in the named folders.

    In a folder, a file with no directive is left out if a test loads or includes it, or if it is in
    a model folder. Any other counts as a test, so that one that expects nothing is noticed.
    """
    found: list[Path] = []
    for place in map(Path, places):
        if not place.exists():
            raise InputError(f"{place}: there is no such file or folder")
        if not place.is_dir():
            found.append(place)
            continue
        files = sorted(path for path in place.rglob("*.lp") if path.is_file())
        used = set(_used_by(files))
        tests = [p for p in files if not _in_model(p) and (p.resolve() not in used or _marked(p))]
        if not tests:
            raise InputError(f"{place}: holds no rule tests (.lp files with `{MARK}` lines)")
        found += tests
    return list(dict.fromkeys(found))


def _marked(path: Path) -> bool:
    return any(comment.startswith(MARK) for _, comment in comments_of(Source.read(path).text))


def _in_model(path: Path) -> bool:
    return any(folder.name == "rules" and is_model(folder.parent) for folder in path.parents)


def _used_by(files: Iterable[Path]) -> Iterator[Path]:
    for path in files:
        with suppress(InputError):  # It is reported when that test runs.
            yield from (Path(s.name).resolve() for s in screen(RuleTest.read(path).sources()))
