"""A diagnosis, step by step. Each step sees the scene as the earlier ones have mended it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from abduce.diagnosis import search
from abduce.diagnosis.boxes import ask_about_boxes
from abduce.diagnosis.classes import ask_about_classes
from abduce.diagnosis.copies import ask_about_copies
from abduce.diagnosis.faults import BOXES, QUESTIONS, Fault, Reading, arguments_of, kind_of
from abduce.diagnosis.guide import ANSWERS, Guide
from abduce.diagnosis.habits import Habits
from abduce.diagnosis.inquiry import Inquiry, Row, table_of, texts_of
from abduce.diagnosis.mending import BY_IMAGE, MOVING, WHOLE, images_between, reread, withdraw
from abduce.diagnosis.misses import ask_about_coverage, ask_about_stretches, properties
from abduce.diagnosis.sample import Sample
from abduce.diagnosis.search import AS_WRITTEN, Choice, Task
from abduce.diagnosis.wording import described
from abduce.engines.problem import Solver
from abduce.program import relations
from abduce.program.language.terms import held, term
from abduce.program.relations import Table
from abduce.scene.data import Array, Scene
from abduce.support.bundles import bundle
from abduce.support.errors import InputError

Step = Callable[[Inquiry], None]
# Copies would outnumber the sound models, and classes can be compared only where boxes meet.
_STEPS = (
    ask_about_copies,
    ask_about_boxes,
    ask_about_classes,
    ask_about_stretches,
    ask_about_coverage,
)

_KEPT = "it is fitted as it is"


class Undecided(InputError):
    """Two explanations are equally good, and they give different results."""


@bundle
class Diagnosis:
    guide: Guide
    history: tuple[Scene, ...]
    """The scene as it was given, and after each step that changed it."""
    solver: Solver = "asp"
    faults: tuple[Fault, ...] = ()
    cost: int = 0
    """Of the faults, and of what they leave unexplained."""
    tallies: tuple[dict[str, Table], ...] = ()
    """The facts of each step."""
    tasks: tuple[Task, ...] = ()
    """The search of each step that needed one."""

    @property
    def scene(self) -> Scene:
        """As mended."""
        return self.history[-1]

    @property
    def terms(self) -> tuple[tuple[str, str], ...]:
        """The atoms of model_fault/2: each model's name, and the fault as rules write it."""
        pairs = ((fault.model, text) for fault in self.faults for text in fault.terms)
        return tuple(dict.fromkeys(pairs))

    def after(self, inquiry: Inquiry) -> "Diagnosis":
        """With the cheapest answers to one more step's questions."""
        tallies = inquiry.tables()
        atoms, done = self.guide.atoms(tallies), replace(self, tallies=(*self.tallies, tallies))
        task = Task.of(atoms[ANSWERS[0]], atoms[ANSWERS[1]])
        asked = {question for earlier in self.tasks for question, _ in earlier.options}
        task = replace(task, options={o: c for o, c in task.options.items() if o[0] not in asked})
        if not task.options:
            return done
        choice, assumed = search.solve(task, self.solver), texts_of(atoms[ANSWERS[2]])
        found = _faults(inquiry, choice, assumed)
        if other := search.rival(task, choice, "asp" if self.solver == "hs" else self.solver):
            raise _undecided(found, _faults(inquiry, other, assumed))
        done = replace(done, cost=self.cost + task.cost(choice)[0], tasks=(*self.tasks, task))
        if inquiry.sample.has_truth:  # With labels, what a poor model is worth can be learned.
            poor = [replace(f, effect=_KEPT) for f in found if f.kinds == ("useless",)]
            done = replace(done, faults=(*done.faults, *poor))
        return done.with_faults(found)

    def solved_by(self, solver: Solver) -> tuple[Choice, int]:
        """One engine's answer to the same searches, and its cost."""
        choices = [search.solve(task, solver) for task in self.tasks]
        costs = (task.cost(choice)[0] for task, choice in zip(self.tasks, choices, strict=True))
        return {q: reading for choice in choices for q, reading in choice.items()}, sum(costs)

    def with_faults(self, faults: Sequence[Fault]) -> "Diagnosis":
        """With the scene mended for those that are new."""
        known = set(self.terms)
        faults = [f for f in faults if not known.issuperset((f.model, text) for text in f.terms)]
        scene = _mended(self.guide, self.scene, faults)
        history = self.history if scene is self.scene else (*self.history, scene)
        return replace(self, history=history, faults=(*self.faults, *faults))

    def with_tallies(
        self, tallies: Mapping[str, Iterable[Row]], evidence: Mapping[tuple[int, str], str]
    ) -> "Diagnosis":
        """One more step, whose tallies were made elsewhere."""
        inquiry = Inquiry(self.guide, Sample.of(self.scene, False), {}, evidence=dict(evidence))
        for predicate, rows in tallies.items():
            inquiry.add(predicate, rows)
        return self.after(inquiry)


def diagnose(
    guide: Guide,
    scene: Scene,
    habits: Mapping[str, Habits],
    exclusive: Array | None = None,
    solver: Solver = "asp",
    with_truth: bool = False,
) -> Diagnosis:
    """`habits` holds what `fit` saw of each model, and `exclusive` which classes are rivals."""
    diagnosis = Diagnosis(guide, (scene,), solver)
    if guide.forced:
        diagnosis = diagnosis.with_faults(_forced(guide, scene))
    enough = len(scene.image_ids) >= guide.fewest_images
    if not (guide.searches and len(scene) and (enough or guide.known)):
        return diagnosis
    sample, sampled = None, None
    for step in _STEPS if enough else _STEPS[:3]:
        if sample is None or sampled is not diagnosis.scene:
            sample = Sample.of(sampled := diagnosis.scene, with_truth)
        if len(diagnosis.scene):
            step(inquiry := Inquiry(guide, sample, habits, exclusive))
            diagnosis = diagnosis.after(inquiry)
    return diagnosis


def _forced(guide: Guide, scene: Scene) -> list[Fault]:
    found = []
    for model in (name for name in scene.models if name in guide.forced):
        groups = defaultdict(list)
        for text in guide.forced[model]:
            groups[QUESTIONS.get(kind_of(text), text)].append(text)
        evidence = "force_fault/2 says so"
        found += [described(model, (*own,), evidence, guide.forms) for own in groups.values()]
    return found


def _faults(inquiry: Inquiry, choice: Choice, assumed: Sequence[tuple[str, ...]]) -> list[Fault]:
    readings: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    evidence: defaultdict[tuple[int, str], dict[str, None]] = defaultdict(dict)
    for question, name, reading, kind, text in assumed:
        if choice.get((question, name)) == reading != AS_WRITTEN and name in inquiry.sample.names:
            model = inquiry.sample.names.index(name)
            key = model, kind if kind == "does_not_cover" else question
            readings[key].append(text)
            known = text in inquiry.guide.known.get(inquiry.sample.scene.models[model], ())
            said = inquiry.evidence.get((model, reading), "")
            evidence[key] |= dict.fromkeys(filter(None, ["`fit` found it" * known, said]))
    return [
        described(
            inquiry.who(key[0]), (*own,), "; ".join([*evidence[key]][:3]), inquiry.guide.forms
        )
        for key, own in sorted(readings.items())
    ]


def _undecided(*accounts: Sequence[Fault]) -> Undecided:
    shared = {(f.model, f.terms) for f in accounts[0]} & {(f.model, f.terms) for f in accounts[1]}
    lines = [
        "two explanations of the models' disagreement are equally good, and the result differs"
    ]
    for word, faults in zip(("either", "or"), accounts, strict=True):
        faults = [fault for fault in faults if (fault.model, fault.terms) not in shared]
        stated = (f"force_fault({term(f.model)}, {text})." for f in faults for text in f.terms)
        lines += [f"  {word} {'; '.join(map(str, faults))}", f"      {' '.join(stated)}"]
    lines.append(
        "Mend the one that is wrong, or put its force_fault line in a file for --rules. If neither "
        "is, forbid both with forbid_fault."
    )
    return Undecided("\n".join(lines))


def _mended(guide: Guide, scene: Scene, faults: Sequence[Fault]) -> Scene:
    readings: dict[str, Reading] = defaultdict(tuple)
    images: dict[str, Array] = defaultdict(lambda: np.zeros(len(scene.image_ids), bool))
    whole = []
    for model, text in ((fault.model, text) for fault in faults for text in fault.terms):
        kind = kind_of(text)
        if kind in QUESTIONS:
            _check_applies(scene, model, text)
            readings[model] += (text,)
        elif kind in ("stuck_on", "useless_on"):
            images[model] |= images_between(scene, *arguments_of(text))
        elif kind == "useless_where":
            images[model] |= _of_kind(guide, scene, text.removeprefix(kind)[1:-1])
        elif kind in WHOLE and set(arguments_of(text)) <= set(scene.models):
            whole.append(model)
    if readings:
        scene = reread(scene, readings, guide.forms)
    return withdraw(scene, images, whole) if images or whole else scene


def _check_applies(scene: Scene, model: str, text: str) -> None:
    if kind_of(text) == "ids_raised" and scene.image_ids.dtype.kind != "i":
        raise InputError(f"{model}: the fault {text} needs image ids that are numbers")
    on_boxes = QUESTIONS[kind_of(text)] == BOXES and kind_of(text) not in MOVING
    if on_boxes and scene.box is None and len(scene):
        raise InputError(f"{model}: the fault {text} concerns boxes, and there are none")
    if kind_of(text) in BY_IMAGE and arguments_of(text)[0] not in scene.models:
        raise InputError(f"{model}: undoing {text} takes that model's predictions")


def _of_kind(guide: Guide, scene: Scene, kind: str) -> Array:
    facts = list(properties(scene, np.arange(len(scene.image_ids))))
    table = guide.atoms({"image_property/3": table_of("image_property/3", facts)})["image_kind/2"]
    ids = [relations.code(term(held(key))) for key in scene.image_ids.tolist()]
    return np.isin(ids, table[0, table[1] == relations.code(kind)])
