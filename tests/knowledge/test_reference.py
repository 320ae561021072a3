"""docs/predicates.md lists every predicate and no other, and its examples are sound."""

import re
from pathlib import Path

from abduce import ImageInfo
from abduce.program.language.source import Source
from knowledge_cases import ROAD, street, street_fuser

REFERENCE = (Path(__file__).parents[2] / "docs" / "predicates.md").read_text(encoding="utf-8")


def documented():
    found = set()
    for row in re.findall(r"^\|.*", REFERENCE, re.MULTILINE):
        for name, arguments in re.findall(r"`(\w+)\(([\w, ]+)\)`", row):
            found.add(f"{name}/{arguments.count(',') + 1}")
        if flags := re.match(r"\| (`[a-z_]+`(, )?)+ \|", row):
            found |= {f"{name}/0" for name in re.findall(r"\w+", flags[0])}
    return found


def test_the_reference_is_complete():
    fuser, used = street_fuser(), set()
    scene = fuser.align(street(3, images=1).predictions, regions=ROAD)
    for method in ("default", "paper"):
        run = fuser.prepare(scene, method=method)
        used |= {*run.deduce().facts, *run.rules.read, *run.rules.deriving, *run.rules.facts}
    assert documented() == used


def test_its_examples_run(caplog):
    examples = re.findall(r"```prolog\n(.*?)```", REFERENCE, re.DOTALL)
    text = "".join(examples).replace('"person"', '"car"').replace('"camera"', '"a"')
    predictions = street(3, images=1).predictions
    for found in predictions.values():
        found.attributes["occlusion"] = found.score * 0
    fused = street_fuser().fuse(
        predictions,
        rules=[Source("examples.lp", text)],
        regions=ROAD,
        images={0: ImageInfo(attributes={"light": "night"})},
    )
    assert sorted(fused.reasoning.table("error", str, str, int)[0]) == ["a", "a", "a", "b"]
    assert "warning" not in caplog.text
