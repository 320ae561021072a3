"""Stock clingo on an export: the .lp files state the whole problem.

usage: python examples/stock_clingo/run.py [OUT]

Afterwards, edit the files in OUT and run `python -m clingo OUT/*.lp` yourself.
"""

import json
import subprocess
import sys
from pathlib import Path

import abduce
from abduce.demo.world import small_world


def main(out: Path) -> None:
    world = small_world()
    fuser = abduce.fit(list(world.labelled.values()))
    fused = fuser.fuse(world.view(images=20).labelled.predictions, delta=0.02)
    fused.export(out)

    # Print only the best answer, as JSON. Nothing of abduce runs in this process.
    command = [sys.executable, "-m", "clingo", "--quiet=1", "--outf=2", *sorted(out.glob("*.lp"))]
    result = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    best = result["Call"][0]["Witnesses"][-1]

    theirs = {atom for atom in best["Value"] if atom.startswith("label(")}
    ours = {
        f'label("{name}",{number})'
        for name, number in zip(*fused.reasoning.table("label", str, int), strict=True)
    }
    pred, conflicts = -best["Costs"][0], best["Costs"][1]
    print(f"abduce: Pred {fused.answer.pred}, Con {fused.answer.conflicts}, {len(ours)} labels")
    print(f"clingo: Pred {pred}, Con {conflicts}, {len(theirs)} labels ({result['Result']})")
    if (pred, theirs) != (fused.answer.pred, ours):
        raise SystemExit("they differ")
    print("the same optimum and labels")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("out"))
