"""docs/predicates.md lists what rules can read and define, and its examples are sound."""

import re
from pathlib import Path

from abduce import ImageInfo
from abduce.fusion.reasoning.definitions import YOURS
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
    fuser, used, offered = street_fuser(), set(), set()
    scene = fuser.align(street(3, images=1).predictions, regions=ROAD)
    for method in ("default", "paper"):
        run = fuser.prepare(scene, method=method)
        used |= {*run.deduce().facts, *run.rules.read, *run.rules.deriving, *run.rules.facts}
        for source in run.rules.sources:  # A file's header names what it offers to the others.
            for names in re.findall(r"^% Defines (.*)", source.text, re.MULTILINE):
                offered |= set(re.findall(r"\w+/\d", names))
        offered |= run.deduce().facts.keys()
    assert not documented() - used
    assert not (offered | YOURS) - documented()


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
    assert sorted(fused.reasoning.table("error", str, str, int)[0]) == ["a", "b"]
    assert "a" not in fused.reasoning.table("say", str, str, int, int)[0]
    assert "warning" not in caplog.text
