"""Small inputs for the tests of the readers."""

from abduce import formats
from abduce.evaluate.metrics import Output, score
from abduce.formats import ReadOptions
from abduce.scene.align import align


def only(paths, **options):
    (found,) = formats.read_predictions(paths, ReadOptions(**options)).values()
    return found


def result(**fields):
    return {"image_id": 1, "category_id": 4, "bbox": [10, 20, 30, 40], "score": 0.5} | fields


def dataset(files, classes, objects):
    """A COCO dataset of 200 × 100 images, from (image id, category id, box) triples."""
    return {
        "images": [
            {"id": key, "file_name": name, "width": 200, "height": 100}
            for key, name in files.items()
        ],
        "categories": [{"id": key, "name": name} for key, name in classes.items()],
        "annotations": [{"image_id": i, "category_id": c, "bbox": box} for i, c, box in objects],
    }


def scene_in(folder, **options):
    options = ReadOptions(**options)
    labelled = formats.read_labelled(folder, options)
    return align(
        labelled.predictions,
        truth=labelled.truth,
        images=options.images,
        class_map=options.class_map,
    )


def scores(folder, **options):
    scene = scene_in(folder, **options)
    return score(Output.of(scene), scene.targets)


def names(scene):
    return [scene.classes[label] for label in scene.label]
