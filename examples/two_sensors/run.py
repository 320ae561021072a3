"""Two sensors, one of them attacked.

One detector is trained on visible light and one on infrared. Both run on a scene that mixes the
two kinds of image. With two voters every disagreement is a tie, so counting cannot help.

usage: python examples/two_sensors/run.py
"""

import abduce
from abduce.demo.world import make_world
from abduce.evaluate import experiments, figures
from abduce.evaluate.methods import Contest
from abduce.scene.parts import joined

SENSORS = {"rgb": {"dust": 0.5}, "infrared": {"infrared": 1}}


def main() -> None:
    world = make_world(SENSORS)
    fuser = abduce.fit(list(world.labelled.values()))
    halves = [world.view(sensor, images=50).labelled for sensor in SENSORS.values()]
    scene = joined([fuser.align(half.predictions, truth=half.truth) for half in halves])

    # On each attacked object, one of the two detectors gives a wrong label.
    study = experiments.Study(
        Contest(fuser, methods=("models", "votes", "asp", "default")),
        protocols=["deployment"],
        rates=[0.0, 0.3, 0.6, 0.9],
        attacked=[1],
    )
    records = experiments.run("attack", study, {"both sensors": scene})
    print(figures.describe(experiments.EXPERIMENTS["attack"].views[:1], records))


if __name__ == "__main__":
    main()
