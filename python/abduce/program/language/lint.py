"""Rules that are valid but cannot mean what their author meant."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from abduce.program.language.analysis import Program
from abduce.program.language.source import Source, code_of, integer_advice
from abduce.program.language.syntax import Shape, Statement, Term
from abduce.program.relations import TERMS, text_of
from abduce.support.errors import InputError

Slot = tuple[str, int]
"""A predicate and the place of one of its arguments."""

_QUOTED_NUMBER = re.compile(r'"(-?\d+|-?\d*[.,]\d+)"')


def refuse_quoted_numbers(program: Program) -> None:
    """clingo puts every string above every number, so `S >= "0.6"` would never hold."""
    quoted: dict[Slot, str] = {}
    for predicate, table in program.facts.items():
        for place, column in enumerate(table):
            texts = map(text_of, sorted(set(column[column >= TERMS].tolist())))
            if text := next(filter(_QUOTED_NUMBER.fullmatch, texts), None):
                quoted[predicate, place] = text
    defined = {word: s.fill(s.shape.terms[0]) for word, s in program.definitions.items()}
    defined = {word: text for word, text in defined.items() if _QUOTED_NUMBER.fullmatch(text)}
    for rule in program.rules:
        if not (quoted or defined or any(map(_QUOTED_NUMBER.fullmatch, rule.constants))):
            continue
        slots = _slots(rule.shape)
        for left, relation, right in (
            c for literal in rule.shape.literals for c in literal.compared
        ):
            if relation in ("=", "!=") or slots[left] & slots[right]:
                continue  # Names that look like numbers may be matched, or put in order.
            for side in (left, right):
                if number := _QUOTED_NUMBER.fullmatch(rule.fill(side)):
                    raise InputError(_in_quotes(rule.place, number[0]))
                stated = (quoted.get(slot, "") for slot in slots[side] if slot[0] != "class/1")
                for text in filter(_QUOTED_NUMBER.fullmatch, [defined.get(side, ""), *stated]):
                    message = _in_quotes(first_mention(program, text), text)
                    raise InputError(f"{message} ({rule.place} compares it)")


def _in_quotes(place: str, text: str) -> str:
    advice = integer_advice(text.strip('"'))
    return f"{place}: {text} is text, which compares above every number; {advice}"


def first_mention(program: Program, text: str) -> str:
    """The place of a string or a word, outside comments."""
    return _mention(program.sources, text)


def last_mention(program: Program, text: str) -> str:
    """Its first place in the last file that has it. Users' files come after the shipped ones."""
    return _mention(program.sources[::-1], text)


def _mention(sources: Sequence[Source], text: str) -> str:
    for source in (source for source in sources if text in source.text):
        code = code_of(source.text)
        for found in re.finditer(rf"(?<![\w']){re.escape(text)}(?![\w'])", source.text):
            if code[found.start()] == text[0]:
                return source.place(found.start())
    return sources[0].name


def _slots(shape: Shape) -> defaultdict[Term, set[Slot]]:
    """Where each term stands in the statement's atoms."""
    slots = defaultdict(set)
    for atom in (*shape.heads, *shape.atoms):
        for place, argument in enumerate(atom.arguments):
            slots[argument].add((atom.predicate, place))
    return slots


def unknown_predicates(
    program: Program, supplied: Collection[str], wanted: Collection[str]
) -> Iterator[str]:
    """Predicates that nothing defines, and unread ones that look like a slip for another."""
    defined = {*program.deriving, *program.facts, *supplied, *program.declared}
    for rule in {rule.shape: rule for rule in reversed(program.rules)}.values():
        required = {atom.predicate for atom in rule.shape.required}
        for predicate in sorted(rule.shape.reads - defined):
            effect = "this rule can never fire" if predicate in required else "it is never true"
            hint = hint_at(predicate, defined)
            yield f"{rule.place}: nothing defines {predicate}, so {effect}{hint}"
    useful = {*program.read, *wanted}
    for predicate in sorted({*program.deriving, *program.facts} - useful - {*supplied}):
        if hint := hint_at(predicate, useful & defined):
            rules = [rule for rule in program.statements if predicate in rule.shape.derives]
            name = predicate.rpartition("/")[0]
            place = rules[0].place if rules else last_mention(program, name)
            yield f"{place}: no rule reads {predicate}, so it has no effect{hint}"


def unknown_names(
    program: Program, kind: str, slot: Slot, known: Collection[str], makers: Collection[Slot]
) -> Iterator[str]:
    """Constants that stand where names of one kind do, but are not among them.

    `known` holds terms. A constant that is stated in one of the `makers` is a new name.
    """
    slots = _alike(program, slot)
    mentions: dict[str, Statement | None] = {}
    known = set(known)
    for predicate, place in slots & {(p, n) for p in program.facts for n in range(20)}:
        texts = set(map(text_of, set(program.facts[predicate][place].tolist())))
        known |= texts if (predicate, place) in makers else set()
        mentions |= dict.fromkeys(texts)
    places = {
        shape: _constants_at(shape, slots, makers) for shape in {r.shape for r in program.rules}
    }
    for rule in reversed(program.rules):
        for argument, makes in places[rule.shape]:
            text = rule.fill(argument)
            mentions[text] = rule
            if makes and f'"{text}"' not in known:
                known.add(text)
    for text in sorted(mentions.keys() - known):
        if text not in program.definitions:
            where = first.place if (first := mentions[text]) else first_mention(program, text)
            yield f"{where}: there is no {kind} {text}{hint_at(text, known)}"


def _constants_at(
    shape: Shape, slots: set[Slot], makers: Collection[Slot]
) -> list[tuple[str, bool]]:
    return [
        (argument, atom in shape.heads and (atom.predicate, place) in makers)
        for atom in (*shape.heads, *shape.atoms)
        for place, argument in enumerate(atom.arguments)
        if (atom.predicate, place) in slots
        and argument.kind in ("constant", "word")
        and argument[0] != "#"
    ]


@lru_cache(maxsize=1)
def _ties(program: Program) -> list[set[Slot]]:
    return [
        places
        for shape in {rule.shape for rule in program.rules}
        for name, places in _slots(shape).items()
        if name.is_variable
    ]


def _alike(program: Program, slot: Slot) -> set[Slot]:
    """The slots that variables tie to this one."""
    found, ties = {slot}, _ties(program)
    while fresh := set().union(*(places for places in ties if places & found)) - found:
        found |= fresh
    return found


def hint_at(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    plain: Mapping[str, str] = {other.strip('"').lower(): other for other in sorted(known)}
    close = get_close_matches(word.strip('"').lower(), plain, 1, 0.8)
    return f"; did you mean {plain[close[0]]}?" if close else ""
