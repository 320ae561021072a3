"""Export a fused scene for PyReason, run it there, and compare with clingo: run.py [OUT]"""

import subprocess
import sys
from pathlib import Path

import abduce
from abduce import pyreason_engine
from abduce.demo.world import small_world
from abduce.program import relations

here = Path(__file__).parent
export = Path(sys.argv[1] if sys.argv[1:] else here / "out") / "export"

world = small_world()
fuser = abduce.fit(list(world.labelled.values()))
fused = fuser.fuse(
    world.view(images=20).labelled.predictions, epsilon=0.1, rules=[here / "weak_trucks.lp"]
)
atoms = fused.reasoning.atoms
pyreason_engine.export(atoms, export)

# From here on, only PyReason and the exported files are needed.
subprocess.run([sys.executable, export / "run.py"], check=True)

derived = set((export / "derived.lp").read_text(encoding="utf-8").splitlines())
expected = set()
for predicate in pyreason_engine.ALL:
    lines = relations.write(predicate, atoms[predicate]).splitlines()
    expected.update(lines)
    print(f"{predicate:12} {len(lines):5} atoms")
if derived != expected:
    sys.exit(f"The engines differ on {sorted(derived ^ expected)[:5]}")
print(f"PyReason and clingo agree. The rule trace is {export / 'trace_nodes.csv'}")
