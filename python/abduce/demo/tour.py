"""The demo from end to end: train, fit, fuse, compare, and leave the files to edit."""

import logging
import shlex
from pathlib import Path

from abduce.demo.folders import attacked, broken, write_view
from abduce.demo.world import MIXES, View, make_world
from abduce.evaluate.methods import Contest, judged
from abduce.evaluate.protocol import Trial
from abduce.evaluate.records import as_text
from abduce.fusion.learn.fit import fit
from abduce.support.outputs import Folder, replacing_folder

log = logging.getLogger(__name__)

NEXT_STEPS = "NEXT_STEPS.txt"
_RATE = 0.9
_ROWS = {
    "best model": "best single model",
    "vote: plurality": "plurality vote",
    "vote: quorum": "majority vote (4 of 6 see it)",
    "best quorum": "vote, quorum tuned on the truth",
    "paper: ASP+TB": "abduce --method paper",
    "default": "abduce",
}

_OWN_RULES = """\
% Your own rules. Take the % off one and fuse again with --rules my_rules.lp.
% Scores are in thousandths.

% Distrust one model's unsure trucks.
% error("fog", "truck", Object) :- score("fog", "truck", Object, Score), Score < 900.

% Never trust that model for cars.
% never_accept("fog", "car").

% Trees do not grow on the road. Reading the masks needs the `images` extra,
% and `abduce fuse` wants to be told where they are: --regions scenes/mixed/masks
% error(Model, "tree", Object) :- region(Model, "tree", Object, "road").
"""

_NEXT = """\
Try next, after `cd {folder}`:

  # Every method, with precision, recall, AP and a confusion matrix
  abduce evaluate model scenes/mixed
  # Fuse the attacked scene, and see which labels the rules put right
  abduce fuse model scenes/attacked -o fused.json --trace trace.csv
  # See what is wrong with the broken scene's models, and how to mend them
  abduce explain model scenes/broken --faults
  # Edit my_rules.lp, or any file in model/rules, and see what changes
  abduce evaluate model scenes/mixed --methods default --rules my_rules.lp
  # Sweep the attack from 0 to 90% of the objects
  abduce experiment attack model scenes/mixed --seeds 1 -o results
  # Learn the rules again from each model's labelled detections
  abduce fit labelled/* -o refitted
  # Solve the exported rules and facts with clingo alone
  python -m clingo export/*.lp --quiet=1
"""


def tour(folder: Path, seed: int = 0) -> str:
    """Run the demo into `folder`, and return what to print."""
    log.info("training six small detectors, each under its own weather")
    world = make_world(seed=seed)
    log.info("learning rules from each one's errors")
    fuser = fit(list(world.labelled.values()))
    log.info("fusing scenes whose weather none of them has seen")
    mixed = world.view(MIXES["all"])
    views = {
        "mixed": mixed,
        "attacked": attacked(mixed, _RATE),
        "broken": broken(mixed),
        "storm": world.view(MIXES["storm"]),
    }

    table: dict[str, dict[str, float]] = {row: {} for row in _ROWS.values()}
    rivals, outcomes = Contest(fuser, ("best", "votes", "asp")), {}
    for name, view in views.items():
        trial = Trial(fuser.align(view.labelled.predictions, truth=view.labelled.truth))
        outcomes[name] = fuser.prepare(trial.scene).fuse()
        results = [*rivals.results(trial), judged("default", trial, outcomes[name])]
        scores = {result.method: result.scores for result in results}
        f1 = {method: own.f1 for method, own in scores.items()}
        f1["best quorum"] = scores["vote: plurality"].best_f1
        for method, row in _ROWS.items():
            table[row][name] = f1[method]

    with replacing_folder(folder, Folder.DEMO) as draft:
        fuser.save(draft / "model")
        outcomes["mixed"].export(draft / "export")
        for name, own in world.labelled.items():
            write_view(draft / "labelled" / name, View(world.streets[name], own))
        for name, view in views.items():
            write_view(draft / "scenes" / name, view)
        (draft / "my_rules.lp").write_text(_OWN_RULES)
        steps = _NEXT.format(folder=shlex.quote(str(folder)))
        (draft / NEXT_STEPS).write_text(steps, encoding="utf-8")
    found = "".join(f"\n            {fault}" for fault in outcomes["broken"].faults)
    return f"""
{as_text(table, "F1 (higher is better)")}

mixed     {len(mixed.street.truth.image)} objects under rain, snow, fog, dust and leaves at once
attacked  the same, but on {_RATE:.0%} of the objects three models agree on a wrong label
broken    mixed again, with two faulty models. abduce finds, with no labels:{found}
storm     snow so heavy that most detections are ghosts

{steps}"""
