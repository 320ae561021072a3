"""A label's score as the named terms that the rules add up."""

import numpy as np

from abduce.fusion.wording import in_words
from abduce.program.grounding.database import Database
from abduce.program.language.terms import SCALE
from abduce.program.relations import code, name_of, text_of
from abduce.workbench.proof import Step

_MOST_TERMS = 12
_SLIGHT = 5


def explain_score(atoms: Database, label: str, number: str) -> Step | None:
    """For a class and an object, as terms. None if the rules give it no score from reasons."""
    key = code(label), code(number)

    def rest(predicate: str, start: int = 0) -> list[list[int]]:
        """The other arguments of the atoms that have the class and object from this place on."""
        table = atoms[predicate]
        table = table[:, (table[start] == key[0]) & (table[start + 1] == key[1])]
        return np.delete(table, [start, start + 1], axis=0).T.tolist()

    if "score_term/4" not in atoms.program.deriving or not (chance := rest("chance/3")):
        return None
    bars = dict(atoms["bar_in_force/2"].T.tolist())
    odds = rest("label_total/3")[0][0]
    step = Step(
        f"score of {name_of(key[0])}: {chance[0][0] / SCALE:.3f}, where it needs "
        f"{bars.get(key[0], 0) / SCALE:.3f}; its log-odds add up to {_signed(odds)}"
    )
    terms = [(text_of(name), weight) for name, weight in rest("score_term/4")]
    terms.sort(key=lambda term: (term[0] != "votes", -abs(term[1]), term[0]))
    shown = [term for term in terms[:_MOST_TERMS] if abs(term[1]) >= _SLIGHT or term[0] == "votes"]
    for name, weight in shown:
        step.steps.append(line := Step(f"{_signed(weight)} {in_words(name)}"))
        if name == "votes":
            line.text += f": the models' vote is {rest('label_vote/3')[0][0] / SCALE:.3f}"
            voices = {model: own for model, *own in rest("model_voice/6", 1)}
            line.steps = _says(atoms["model/1"][0].tolist(), dict(rest("say/4", 1)), voices)  # type: ignore[arg-type]
    if others := terms[len(shown) :]:
        total = sum(weight for _, weight in others)
        step.steps.append(Step(f"{_signed(total)} from {len(others)} more"))
    return step


def _says(models: list[int], says: dict[int, int], voices: dict[int, list[int]]) -> list[Step]:
    def said(model: int) -> str:
        if model not in says:
            return "has no say"
        share = f"with {says[model] / sum(says.values()):.0%} of the say"
        if model not in voices:
            return f"is silent, {share}"
        return f"gives it a chance of {voices[model][0] / SCALE:.3f}, {share}"

    return [Step(f"{name_of(model)} {said(model)}") for model in sorted(models, key=name_of)]


def _signed(thousandths: int) -> str:
    return f"{thousandths / SCALE:+.2f}"
