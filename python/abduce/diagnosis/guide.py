"""What the rules say about faults before any scene is seen, and the mistakes that they may hold."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NoReturn

import numpy as np

from abduce.diagnosis.faults import QUESTIONS, Reading, arguments_of, kind_of
from abduce.diagnosis.mending import BY_IMAGE, BY_SIZE, COLUMNS, Forms
from abduce.program import relations
from abduce.program.grounding.database import Database
from abduce.program.language import lint
from abduce.program.language.analysis import Program
from abduce.program.relations import Names, Table, name_of, text_of
from abduce.support.errors import InputError

ANSWERS = ("reading_option/5", "readings_clash/6", "reading_assumes/5")
"""What the search reads."""
_BEFOREHAND = (
    *("force_fault/2", "forbid_fault/2", "cost_of_fault/2", "fitted_with_fault/2"),
    *("box_columns/5", "tried_offset/1"),
)
RESULTS = (*ANSWERS, *_BEFOREHAND, "doubtful_pair/2")
TALLIES = frozenset(
    """proposed_reading/5 forced_question/2 reading_misfit/4 box_match/5 box_gain/7 box_agreement/5
    class_gain/8 class_agreement/5 twin_predictions/4 unsaid_class/3 image_property/3 image_trial/3
    missed_stretch/7 repeated_stretch/5 tampering_signs/4""".split()  # noqa: SIM905
)

_NUMBERS = {
    **dict.fromkeys(("scaled", "padded", "stretched_to", "letterboxed_to"), 2),
    **dict.fromkeys(("longest_side", "shortest_side", "classes_shifted"), 1),
    **dict.fromkeys(("images_late", "ids_raised"), 1),
    **dict.fromkeys(("upside_down", "useless", "tampered"), 0),
}
_OTHERS = {
    "box_form": ("form",),
    "class_means": ("class", "class"),
    "does_not_cover": ("class",),
    **dict.fromkeys(("copy_of", "scaled_by_image", "padded_by_image"), ("model",)),
    "stuck_on": ("image", "image"),
    "useless_on": ("image", "image"),
    "useless_where": ("kind of image",),
}
_ARGUMENTS = {kind: ("number",) * count for kind, count in _NUMBERS.items()} | _OTHERS


class Guide:
    def __init__(
        self,
        rules: Program,
        models: tuple[str, ...],
        classes: tuple[str, ...],
        late: Collection[str],
    ) -> None:
        """`late` holds the predicates that are known only once the scene has been measured."""
        self.rules, self.models, self.classes = rules, models, classes
        names = {"model/1": (Names.each(models),), "class/1": (Names.each(classes),)}
        self._start = Database(rules, names)
        self._refuse_late({*late, "model_fault/2"})
        self._check_costs()
        self.forms = self._forms()
        self.forced = self._faults("force_fault/2")
        self.known = self._faults("fitted_with_fault/2")
        self._check_forbidden()

    @cached_property
    def searches(self) -> bool:
        """Not if the user has emptied symptoms.lp."""
        return ANSWERS[0] in self.rules.deriving

    @cached_property
    def fewest_images(self) -> int:
        settings = dict(zip(*self._start.table("setting", str, int), strict=True))
        if self.searches and "fewest_images" not in settings:
            place = lint.last_mention(self.rules, "fewest_images")
            raise InputError(f"{place}: the setting fewest_images has no value in policy.lp")
        return int(settings.get("fewest_images", 0))

    @cached_property
    def offsets(self) -> list[int]:
        return sorted(set(self._start.table("tried_offset", int)[0].tolist()) - {0}, key=abs)

    @cached_property
    def _settled(self) -> dict[str, Table]:
        return {p: self._start[p] for p in ("setting/2", "cost_of_fault/2")}

    def atoms(self, tallies: Mapping[str, Table]) -> Database:
        stated = self.rules.facts
        own = {p: relations.union([t, stated[p]]) if p in stated else t for p, t in tallies.items()}
        return Database(self.rules, {}).knowing({**self._settled, **own})

    def _refuse_late(self, late: set[str]) -> None:
        for rule in self.rules.searching:
            if "model_fault/2" in rule.shape.reads and not rule.shape.derives:
                raise InputError(
                    f"{rule.place}: a constraint cannot steer the diagnosis: use force_fault/2, "
                    "forbid_fault/2 or fault_cost/2"
                )
        for results, unknown, when in (
            (_BEFOREHAND, late | TALLIES, "before any scene is read"),
            (RESULTS, late - {"disputed_share/1"}, "before the boxes are grouped into objects"),
        ):
            needed = self.rules.closure(results)
            rules = self.rules.rules if needed & unknown else ()
            for rule in (rule for rule in reversed(rules) if rule.shape.derives & needed):
                if read := rule.shape.reads & unknown:
                    hint = ": read image_property/3" * min(read).startswith("image_")
                    raise InputError(
                        f"{rule.place}: {min(rule.shape.derives)} is needed {when}, so it cannot "
                        f"depend on {min(read)}{hint}"
                    )

    def _rows(self, predicate: str) -> Iterator[list[int]]:
        yield from sorted(self._start[predicate].T.tolist(), key=lambda row: [*map(text_of, row)])

    @cached_property
    def _kinds(self) -> list[str]:
        return [text_of(kind) for kind, _ in self._rows("cost_of_fault/2")]

    def _check_costs(self) -> None:
        explained = {
            rule.fill(head.arguments[2])
            for rule in self.rules.deriving.get("explains/4", ())
            for head in rule.shape.heads
        }
        for row in self._rows("cost_of_fault/2"):
            kind = text_of(row[0])
            if not 0 <= row[1] <= 1_000_000:
                self._refuse("fault_cost", row, "needs a cost from 0 to 1000000")
            if self._kinds.count(kind) > 1:
                self._refuse("fault_cost", row, "is one of two costs; give the kind one")
            if kind not in {*_ARGUMENTS, *explained} and (hint := lint.hint_at(kind, _ARGUMENTS)):
                self._refuse("fault_cost", row, f"names no kind of fault{hint}")

    def _forms(self) -> Forms:
        forms = {}
        for row in self._rows("box_columns/5"):
            name, *columns = map(name_of, row)
            if not COLUMNS.keys() >= set(columns):
                self._refuse("box_columns", row, f"may name only {', '.join(COLUMNS)}")
            if name in forms or not round(np.linalg.det([COLUMNS[own] for own in columns]), 6):
                self._refuse("box_columns", row, "does not settle the box's four sides in one way")
            forms[name] = tuple(columns)
        return forms

    def _faults(self, predicate: str) -> dict[str, Reading]:
        found: dict[str, Reading] = {}
        for row in self._rows(predicate):
            model, text = name_of(row[0]), text_of(row[1])
            self._check_fault(predicate[:-2], row)
            earlier = found.get(model, ())
            single = kind_of(text) in QUESTIONS and kind_of(text) not in ("class_means", *BY_IMAGE)
            if single and kind_of(text) in map(kind_of, earlier):
                self._refuse(predicate[:-2], row, "is the model's second fault of that kind")
            found[model] = (*earlier, text)
        return found

    def _check_fault(self, name: str, row: list[int]) -> None:
        text = text_of(row[1])
        kind, arguments = kind_of(text), arguments_of(text)
        if kind not in (kinds := {*self._kinds, *_ARGUMENTS}):
            self._refuse(name, row, f"names no kind of fault{lint.hint_at(kind, kinds)}")
        if (wanted := _ARGUMENTS.get(kind)) is None:
            return
        if len(arguments) != len(wanted):
            self._refuse(name, row, f"is not a whole fault: write {kind}({', '.join(wanted)})")
        among = {"form": self.forms, "class": self.classes, "model": self.models}
        for what, value in zip(wanted, arguments, strict=True):
            if what == "number" and not isinstance(value, int):
                self._refuse(name, row, "needs whole numbers")
            if among.get(what) and value not in among[what]:
                hint = lint.hint_at(str(value), among[what])
                self._refuse(name, row, f"names no {what} with {value}{hint}")
        if (kind == "scaled" and 0 in arguments) or (kind in BY_SIZE and min((1, *arguments)) <= 0):
            self._refuse(name, row, "would leave the boxes no size")

    def _check_forbidden(self) -> None:
        for row in self._rows("forbid_fault/2"):
            model, text = name_of(row[0]), text_of(row[1])
            if text not in {*self._kinds, *_ARGUMENTS}:
                self._check_fault("forbid_fault", row)
            if any(text in (own, kind_of(own)) for own in self.forced.get(model, ())):
                self._refuse("forbid_fault", row, "forbids a fault that force_fault/2 asks for")

    def _refuse(self, name: str, row: list[int], cause: str) -> NoReturn:
        atom = f"{name}({','.join(map(text_of, row))})"
        raise InputError(f"{lint.last_mention(self.rules, name)}: {atom} {cause}")
