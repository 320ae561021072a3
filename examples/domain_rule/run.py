"""Domain knowledge as candidate conditions: the learner picks from street.lp, and fusion uses them.

The detectors, the images and their masks come from the demo's generated world.

usage: python examples/domain_rule/run.py
"""

from pathlib import Path

import abduce
from abduce.demo.street import REGIONS, Street
from abduce.demo.world import MIXES, small_world
from abduce.evaluate.overlap import overlap
from abduce.evaluate.records import as_text
from abduce.regions import Regions


def regions(street: Street) -> Regions:
    """An image's id is its place in the stack of masks."""
    return Regions.from_masks(dict(enumerate(street.masks)), REGIONS)


def main() -> None:
    world = small_world()
    fuser = abduce.fit(
        list(world.labelled.values()),
        conditions=Path(__file__).with_name("street.lp"),
        regions=[regions(world.streets[name]) for name in world.labelled],
    )
    print(fuser.files["dk/picked_rain.lp"].text)

    view = world.view(MIXES["three"], images=40)
    scene = fuser.align(
        view.labelled.predictions, truth=view.labelled.truth, regions=regions(view.street)
    )
    rows = overlap(fuser, scene, epsilons=[0.01, 0.1])
    print("Predictions flagged by the thresholds (lvp) and by the conditions (dk), and the F1:")
    print(as_text({row.pop("epsilon"): row for row in rows}, "ε"))


if __name__ == "__main__":
    main()
