"""Hand edits of a format 1 folder, as changes to its text."""

import re
from dataclasses import dataclass

METHODS = ("default", "paper")
IMAGES = 40


@dataclass(frozen=True)
class Edit:
    changes: dict
    """By path under `rules/`: text to append, a (pattern, replacement), or a function to run."""
    named: str = ""
    """The start of the line that a warning must name, or the name of a file."""
    carried: tuple = METHODS
    """The methods under which it has the effect that it had."""
    fixture: str = "joint"
    idle: bool = False
    """It had no effect."""

    def apply(self, folder):
        for name, change in self.changes.items():
            (path := folder / "rules" / name).parent.mkdir(parents=True, exist_ok=True)
            text = path.read_text() if path.is_file() else ""
            if isinstance(change, str):
                path.write_text(f"{text}{change}\n")
            elif isinstance(change, tuple):
                text, count = re.subn(*change, text)
                assert count, change
                path.write_text(text)
            else:
                change(path)


def delete(path):
    path.unlink()


def empty(path):
    path.write_text("")


def rename(path):
    path.rename(path.with_name(f"my_{path.name}"))


def crlf(path):
    for file in path.rglob("*.lp"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))


def flag(label="car"):
    return f'error_at(M, "{label}", O, E) :- epsilon(E), score(M, "{label}", O, S), S < 800.'


def through(helper):
    """The same flag, by way of a predicate of the user's."""
    return (
        f'{helper} :- score(M, C, O, S), S < 800, C = "car".\n'
        f"error_at(M, C, O, E) :- epsilon(E), predicts(M, C, O), {helper}."
    )


PAPER, NEITHER = ("paper",), ()
VOTES, LIMIT = "default/weighted_votes.lp", r'(_limit\("a", "car", \d+), \d+\)'
BAR = r"Weight \* \(Models - Ignored\) / Models"
WEAK = "beaten(C, O) :- viable(C, O), #sum { W, M : backs(M, C, O, W) } < 800."

EDITS = {
    # What was learned.
    "limit": Edit({f"{m}/errors_a.lp": (LIMIT, r"\1, 50)") for m in METHODS}),
    "no limits": Edit({f"paper/errors_{m}.lp": (r"(?m)^error_score_limit.*", "") for m in "abc"}),
    "limit elsewhere": Edit({"default/mine.lp": 'doubt_limit("a", "car", 10, 50).'}),
    "errors emptied": Edit({"paper/errors_a.lp": empty}),
    "errors deleted": Edit({"paper/errors_a.lp": delete}, "errors_a.lp"),
    "picked": Edit(
        {"dk/picked_a.lp": 'picked("a", "car", small(250), 0, 900).'}, fixture="conditions"
    ),
    "candidate": Edit(
        {"dk/candidates_size_conditions.lp": ("Area < Limit", "Area < 2 * Limit")},
        fixture="conditions",
    ),
    "errors from": Edit({"dk/errors_from.lp": (r"\(union\)", "(lvp)")}, fixture="conditions"),
    "file in dk": Edit({"dk/mine.lp": flag()}, fixture="conditions"),
    # Added rules, and where they are.
    "rule in errors": Edit({f"{m}/errors_a.lp": flag() for m in METHODS}),
    "rule in decision": Edit({"decision.lp": 'beaten("car", O) :- viable("car", O).'}),
    "coexist": Edit({"domain.lp": 'coexist("car", "tree").'}),
    "is_a": Edit({"domain.lp": 'is_a("car", "tree").'}),
    "incompatible": Edit(
        {"domain.lp": 'incompatible("car", O, "tree", P) :- on_image(O, I), on_image(P, I).'}
    ),
    "correction": Edit(
        {"mine.lp": 'corrected("a", "car", O, "tree") :- detects("a", "car", O).'},
        "corrected(",
        PAPER,
    ),
    "new file": Edit({"mine.lp": flag()}),
    "new file in paper": Edit({"paper/mine.lp": flag()}),
    "format 2 names": Edit(
        {"policy.lp": flag(), "default/say.lp": flag("tree"), "default/weights.lp": flag("person")}
    ),
    "names of the migration": Edit(
        {"decision.lp": flag(), "decision_edits.lp": flag("tree"), "policy.lp": flag("person")}
        | {"own_policy.lp": "unused."}
    ),
    "subfolder": Edit({"old/mine.lp": flag()}, "mine.lp", idle=True),
    "include": Edit({"mine.lp": '#include "more/flag.lp".', "more/flag.lp": flag()}),
    "include for one method": Edit({"paper/mine.lp": '#include "../x/y.lp".', "x/y.lp": flag()}),
    "include in decision": Edit({"decision.lp": '#include "../weak.txt".', "../weak.txt": WEAK}),
    "include of a sibling": Edit({"mine.lp": '#include "paper/x.lp".', "paper/x.lp": flag()}),
    "crlf": Edit({"default/errors_a.lp": flag(), "decision.lp": WEAK, ".": crlf}),
    "layout": Edit({"decision.lp": (r"\bObject\b", "Thing"), "helper.lp": "% Mine."}, idle=True),
    "decision renamed": Edit({"decision.lp": rename, "helper.lp": rename}, idle=True),
    "domain renamed": Edit({"domain.lp": rename}, idle=True),
    # Names that the shipped rules now use.
    **{
        f"helper {helper.partition('(')[0]}": Edit({"mine.lp": through(helper)})
        for helper in (
            "silent(M, C, O)",
            "dropped(C, O)",
            "reason(M, C, O)",
            "chance(M, C, O)",
            "weight(M, O)",
            "on_image(M, O)",
            "calm",
            "opinion(M, C, O)",
            "raised(C, O)",
        )
    },
    "helper in errors": Edit({"default/errors_a.lp": through("no_say(M, C, O)")}),
    "helper in two files": Edit(
        {
            "domain.lp": 'default("car", 800; "tree", 700).',
            "mine.lp": "error_at(M, C, O, E) :- epsilon(E), score(M, C, O, S), "
            "default(C, L), S < L.",
        }
    ),
    "constant": Edit({"mine.lp": "#const rival_iou = 800.\n" + flag().replace("800", "rival_iou")}),
    "measure": Edit({"mine.lp": "tie_break(0)."}),
    "today's setting": Edit({"default/mine.lp": "set(lowest_bar, 900)."}, "set(", PAPER, idle=True),
    # Shipped rules.
    "500": Edit({"default/correction.lp": ("500", "1001")}, "corrected(", PAPER, fixture="apart"),
    "correction emptied": Edit(
        {"default/correction.lp": empty}, "correction.lp", PAPER, fixture="apart"
    ),
    "correction deleted": Edit(
        {"default/correction.lp": delete}, "correction.lp", PAPER, fixture="apart"
    ),
    "400": Edit({VOTES: ("400", "1")}),
    "helper narrowed": Edit({"helper.lp": (r"Epsilon\)\.", 'Epsilon), Class != "car".')}),
    "helper widened": Edit({"helper.lp": (r",\n    not error_at.*", ".")}),
    "trusted": Edit(
        {"predictions.lp": (r"Epsilon\)\.", 'Epsilon), (Model, Class) != ("a", "car").')}
    ),
    "bar fixed": Edit({"decision.lp": (BAR, "800")}),
    "bar raised": Edit({"decision.lp": (BAR, "Weight + 350")}),
    "bar scaled": Edit({"decision.lp": (BAR, "Weight * (2 * Models - Ignored) / Models")}, "bar("),
    "bar by class": Edit(
        {"decision.lp": (r"    nothing\(Weight\),", '    nothing(Weight), Class != "car",')}
        | {"mine.lp": 'bar("car", 900).'},
        "bar(Class",
    ),
    "lower bar": Edit({"mine.lp": 'bar("car", 20). bar("tree", 900).'}, "bar("),
    "lower nothing": Edit({"mine.lp": "nothing(20)."}, "nothing("),
    "viable": Edit({"decision.lp": (">= Bar", ">= Bar + 350")}),
    "upset": Edit({"decision.lp": (r"\} > 0", "} < 0")}),
    "no contests": Edit({"decision.lp": (r"beaten\(Class, Object\) :- lost.*", "")}),
    "label": Edit({"decision.lp": (r"not beaten\(Class, Object\)", r'\g<0>, Class != "car"')}),
    "added label": Edit({"mine.lp": 'label("car", O) :- assign("car", O).'}),
    "decision deleted": Edit({"decision.lp": delete}, "decision.lp"),
    "backs": Edit({VOTES: (r"backs\(Model, Class, Object, Weight", r"\g<0> / 2")}, "backs(", PAPER),
    "added backs": Edit({"mine.lp": 'backs("c", C, O, 200) :- trusted(_, C, O).'}, "backs(", PAPER),
    "votes emptied": Edit({VOTES: empty}, "weighted_votes.lp", PAPER),
    "lowest score": Edit({"paper/highest_score.lp": (r"\) > \(", ") < (")}),
    "summed scores": Edit({"paper/highest_score.lp": (r",\n    not bettered.*", ", Score < 330.")}),
    # Predicates that changed.
    "reads backs": Edit({"mine.lp": WEAK}),
    "reads evidence": Edit({"default/mine.lp": WEAK.replace("backs", "evidence")}, "beaten("),
    "reads ignored": Edit({"mine.lp": "beaten(C, O) :- viable(C, O), not ignored(_, C), O < 99."}),
    "reads nothing": Edit({"mine.lp": WEAK.replace("< 800", "< B + 350, nothing(B)")}),
    "reads bar": Edit({"mine.lp": WEAK.replace("< 800", "< B + 350, bar(C, B)")}),
    "reads reliability": Edit(
        {"mine.lp": 'beaten(C, O) :- viable(C, O), not reliability("a", C, O, _).'}
    ),
    "error from evidence": Edit(
        {
            "default/errors_a.lp": "strong(M, C, O) :- evidence(M, C, O, W), W > 300.\n"
            "error_at(M, C, O, 10) :- predicts(M, C, O), not strong(M, C, O)."
        },
        "error_at(M,",
        PAPER,
    ),
    "error from nothing": Edit(
        {"default/mine.lp": "error(M, C, O) :- score(M, C, O, S), nothing(B), S < 2 * B."},
        "error(",
        PAPER,
    ),
    "trusted from evidence": Edit(
        {
            "predictions.lp": (
                r"Epsilon\)\.",
                "Epsilon), evidence(Model, Class, Object, W), W > 300.",
            )
        },
        "trusted(",
        NEITHER,
    ),
    "defines evidence": Edit(
        {"default/mine.lp": 'evidence("a", C, O, 300) :- predicts("a", C, O).'}, "evidence(", PAPER
    ),
    "error": Edit({"mine.lp": 'error("a", C, O) :- predicts("a", C, O).'}, "error(", PAPER),
    "never_accept": Edit({"mine.lp": 'never_accept("a", "car").'}, "never_accept(", PAPER),
    "constraint on accept": Edit(
        {
            "paper/mine.lp": ':- accept("b", "tree"), accept("c", "tree").\n'
            ':- accept("a", "tree"), accept("c", "car").'
        }
    ),
    "objectives": Edit(
        {
            "paper/mine.lp": '#maximize { 1@1, M : ignored(M, "car"), M < "c"; 0@0 }.\n'
            ':~ not ignored("a", "tree"). [1@1]'
        },
        idle=True,
    ),
    "constraint on labels": Edit({"mine.lp": ':- label("car", O), O < 9.'}, ":- label", NEITHER),
}
