"""Measure the image axioms: python benchmarks/vision.py TASK DATA

TASK is drawn, photos, outlines, overhead or speed.
DATA holds `aircraft/` and `coco_images/`. Pictures and backbone features are kept in --cache,
where `speed` finds the heads that `drawn` trained.
"""

import argparse
import csv
import hashlib
import re
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from vision_types import DESIGNATORS, PHOTOGRAPHS

from abduce.audit import vision
from abduce.audit.axioms import VIOLATED, smooth_maximum
from abduce.audit.check import check
from abduce.audit.knowledge import load_knowledge
from abduce.audit.model import Model
from abduce.audit.reading import read_records
from abduce.audit.records import Records
from abduce.audit.vision.crossmodal import judges, posterior_degree
from abduce.audit.vision.declarations import declarations
from abduce.audit.vision.drawn.scenes import write_folder
from abduce.audit.vision.folder import Sample, read_folder
from abduce.audit.vision.overhead import OverheadEvidence
from abduce.audit.vision.readings import Reading
from abduce.audit.vision.views import TopView

KNOWLEDGE = load_knowledge("aircraft")
PREDICATES = declarations(KNOWLEDGE).predicates
SIDES = [KNOWLEDGE.names.index("length_m"), KNOWLEDGE.names.index("span_m")]
PUBLISHED = {
    "class": "airplane_type",
    "seats": "n_pax",
    "length_m": "total_length",
    "height_m": "total_height",
    "engines": "n_engine",
    "range_km": "nominal_range",
}
FAMILIES = {
    "train": (range(128), 16),
    "validation": (range(128, 160), 12),
    "test": (range(160, 224), 10),
}


def cached_backbone(args):
    from abduce.audit.vision.backbone import Backbone

    class Cached(Backbone):
        def features(self, image):
            key = hashlib.sha256(self.name.encode() + image.tobytes()).hexdigest()
            if not (file := args.cache / "features" / f"{key}.npy").exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                np.save(file, super().features(image))
            return np.load(file)

    return Cached(args.backbone)


def drawn_samples(args, part):
    if not (args.cache / part).exists():
        write_folder(args.cache / part, *FAMILIES[part])
    return read_folder(args.cache / part, KNOWLEDGE)


def read_all(model, paths):
    return [model.read(model.picture(path)) for path in paths]


def score(reading, labels):
    """The image stratum's score for a record with these labels, and whether it is incoherent."""
    posteriors = [
        reading.posteriors[name].get(labels[name], np.nan)
        if judges(reading, PREDICATES[name])
        else np.nan
        for name in reading.posteriors
    ]
    degrees = posterior_degree(np.array([posteriors]))
    return np.nan_to_num(smooth_maximum(degrees)[0], nan=VIOLATED), (degrees > VIOLATED).any()


def mismatches(samples, readings):
    """Each image against its own record, each one-attribute change, and other families' records.

    A mismatch is in view if the image's masks show at least half of a part that it concerns.
    """
    values = {name: sorted({s.labels[name] for s in samples}) for name in PREDICATES}
    random, found = np.random.default_rng(0), {"own": [], "changed": [], "swapped": []}
    for sample, reading in zip(samples, readings, strict=True):
        own = sample.labels
        others = [s.labels for s in samples if s.labels != own and s.family != sample.family]
        pairs = [("own", own)]
        pairs += [("changed", own | {n: v}) for n in values for v in values[n] if v != own[n]]
        pairs += [("swapped", others[n]) for n in random.integers(len(others), size=5)]
        for kind, labels in pairs:
            parts = [PREDICATES[name].part for name in own if labels[name] != own[name]]
            in_view = not parts or any(not sample.visible[part] < 0.5 for part in parts)
            found[kind].append((*score(reading, labels), in_view))
    own = np.array(found.pop("own"))
    for kind, wrong in found.items():
        wrong = np.array(wrong)
        areas = [
            roc_auc_score([0] * len(own) + [1] * len(rows), np.r_[own[:, 0], rows[:, 0]])
            for rows in (wrong[wrong[:, 2] > 0], wrong)
        ]
        print(
            f"  {kind}: AUROC {areas[0]:.4f} in view, {areas[1]:.4f} on all {len(wrong)} pairs;",
            end=" ",
        )
        print(f"{wrong[wrong[:, 2] > 0, 1].mean():.3f} of those in view are flagged")
    print(f"  false alarms {own[:, 1].mean():.3f} of {len(own)} images")


def pointing(samples, readings):
    """How often the pixel at the centre of a map's strongest cell lies on the part."""
    hits = {name: [] for name in PREDICATES}
    for sample, reading in zip(samples, readings, strict=True):
        for name, predicate in PREDICATES.items():
            if sample.visible[predicate.part] >= 0.5:
                mask, cells = (
                    np.asarray(Image.open(sample.masks[predicate.part])),
                    reading.maps[name],
                )
                peak = np.add(np.unravel_index(cells.argmax(), cells.shape), 0.5)
                hits[name].append(mask[tuple((peak / cells.shape * mask.shape).astype(int))] > 127)
    each = ", ".join(f"{name} {np.mean(found):.3f}" for name, found in hits.items())
    print(f"  pointing {np.concatenate(list(hits.values())).mean():.3f} ({each})")


def abstention(samples, readings):
    pairs = np.array(
        [
            (sample.visible[predicate.part], not judges(reading, predicate))
            for sample, reading in zip(samples, readings, strict=True)
            for predicate in {p.part: p for p in PREDICATES.values()}.values()
        ]
    )
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 1)):
        rows = pairs[(pairs[:, 0] >= low) & ((pairs[:, 0] < high) | (high == 1))]
        parts = f"{len(rows)} parts {low:.0%} to {high:.0%} visible"
        print(f"  abstains on {rows[:, 1].mean():.3f} of {parts}")


def judged(readings):
    return f"{sum(reading.familiar for reading in readings)} of {len(readings)}"


def unrelated(args, model):
    readings = read_all(model, sorted((args.data / "coco_images").rglob("*.jpg")))
    print(f"  judges {judged(readings)} COCO photographs")


def photographs(args):
    return [
        Sample(
            args.data / "aircraft" / "photos" / f"{name}.jpeg",
            facts["family"],
            {key: predicate.value(facts[predicate.field]) for key, predicate in PREDICATES.items()},
            {},
            {predicate.part: np.nan for predicate in PREDICATES.values()},
        )
        for name, facts in PHOTOGRAPHS.items()
    ]


def drawn(args):
    from abduce.audit.vision.learning import Settings
    from abduce.audit.vision.training import prepare, train

    prepared = prepare(drawn_samples(args, "train"), PREDICATES, cached_backbone(args), args.size)
    samples, examples = drawn_samples(args, args.part), prepared.examples
    shuffled = examples.masks[np.random.default_rng(0).permutation(len(examples.masks))]
    variants = {
        "grounded": (prepared, Settings()),
        "no-grounding": (prepared, Settings(grounding=0)),
        "permuted-masks": (
            replace(prepared, examples=replace(examples, masks=shuffled)),
            Settings(),
        ),
    }
    for name in args.variants or variants:
        start = time.process_time()
        model = train(*variants[name])
        print(f"{name}, {args.part} families (trained in {time.process_time() - start:.0f} CPU s)")
        readings = read_all(model, [sample.image for sample in samples])
        for measure in (mismatches, pointing, abstention):
            measure(samples, readings)
        if name == "grounded":
            model.save(args.cache / "heads")
            unrelated(args, model)
            real = photographs(args)
            readings = read_all(model, [sample.image for sample in real])
            print(f"  judges {judged(readings)} aircraft photographs; forced to judge all:")
            seen = dict.fromkeys(readings[0].visibility, 1.0)
            mismatches(real, [replace(r, familiar=True, visibility=seen) for r in readings])


def photos(args):
    from abduce.audit.vision.learning import Settings
    from abduce.audit.vision.training import prepare, train

    samples, backbone = photographs(args), cached_backbone(args)
    extra = drawn_samples(args, "train")[::11] if args.with_drawn else []
    order, readings, blind = [], [], []
    for fit, held in GroupKFold(3).split(samples, groups=[sample.family for sample in samples]):
        training = [samples[n] for n in fit]
        model = train(prepare(training + extra, PREDICATES, backbone, args.size), Settings())
        order += [samples[n] for n in held]
        readings += read_all(model, [samples[n].image for n in held])
        shares = {
            name: {value: np.mean([s.labels[name] == value for s in training]) for value in known}
            for name, known in readings[-1].posteriors.items()
        }
        blind += [Reading(shares, {}, dict.fromkeys(model.description.parts, 1), True)] * len(held)
    print(f"photographs, three folds of whole families: judges {judged(readings)}")
    mismatches(order, readings)
    unrelated(args, model)
    print("with no image, by how common each value is")
    mismatches(order, blind)


def geometry(title, records, views):
    """Audit records against top views, with their scales and without."""
    ids, sides = records.ids, records.values[:, SIDES]
    for scaled in (True, False):
        given = [view if scaled else TopView(view.source) for view in views]
        start = time.process_time()
        evidence = OverheadEvidence(KNOWLEDGE, records, dict(enumerate(given)))
        seconds = time.process_time() - start
        verdicts = check(Model.load("aircraft"), records, evidence=[evidence])
        outcomes = np.array([verdict.strata["overhead"].verdict for verdict in verdicts])
        flagged = outcomes == "incoherent"
        print(f"{title}, {'with' if scaled else 'no'} scale ({seconds:.1f} CPU s):", end=" ")
        print(
            f"{flagged.sum()} flagged and {(outcomes == 'unchecked').sum()} unchecked of {len(ids)}"
        )
        for row in np.flatnonzero(flagged):
            first = verdicts[row].suspects[0]
            print(f"  {ids[row]}: declared {sides[row].round(1)},", end=" ")
            print(f"seen {evidence.measured[row].round(2)}; {first.field} -> {first.repair}")
        yield flagged


def outlines(args):
    folder = args.data / "aircraft"
    records = read_records(folder / "as_published" / "All_Data_v5.xlsx", KNOWLEDGE, PUBLISHED)
    pairs = [
        (row, code)
        for code, kind in DESIGNATORS.items()
        for row, name in enumerate(records.ids)
        if re.fullmatch(kind, name)
    ]
    rows, codes = map(np.array, zip(*pairs, strict=True))
    views = [TopView(folder / "outlines" / f"{code}.svg", 1.0) for code in codes]
    for flagged in geometry("outlines", records.take(rows), views):
        others = codes != "A35K"
        print(f"  A350-1041 caught: {flagged[~others].all()}; of the others,", end=" ")
        print(f"{flagged[others].sum()} of {others.sum()} records are flagged,", end=" ")
        print(f"in {len(set(codes[flagged & others]))} of {len(set(codes[others]))} types")


def overhead(args):
    """The scene's key points and instance masks against the data set's own table of dimensions."""
    folder = args.data / "aircraft" / "overhead"
    with (folder / "synthetic_to_observed_conversion_table.csv").open() as stream:
        known = {
            row["reverie_make"]: (row["gt_length"], row["gt_wingspan"])
            for row in csv.DictReader(stream)
        }
    scene = ElementTree.parse(next(folder.glob("xmls/*.xml")))
    colours = np.asarray(Image.open(next(folder.glob("masks/*.png"))).convert("RGB"))
    # The camera's distance (in cm) and field of view give one scale for the whole scene.
    half_view = np.radians(float(scene.findtext(".//horizontal_field_of_view")) / 2)
    scale = float(scene.findtext(".//ctr_dist")) / 100 * 2 * np.tan(half_view) / colours.shape[1]
    ids, points, masks = [], [], []
    for number, plane in enumerate(scene.findall("object[category0='Airplane']")):
        ids.append(f"{plane.findtext('category3')}_{plane.findtext('category4')}")
        ends = (
            plane.findtext(f".//Bone_PlaneAnnotation_{end}/screen")
            for end in ("Nose", "Tail", "LeftWing", "RightWing")
        )
        points.append(TopView(np.array([re.findall(r"=(\S+)", end) for end in ends], float), scale))
        colour = np.array(plane.findtext("object_mask_color_rgba").split(",")[:3], int)
        masks.append(TopView(args.cache / f"mask{number}.png", scale))
        Image.fromarray((colours == colour).all(axis=2)).save(masks[-1].source)
    values = np.full((len(ids), len(KNOWLEDGE.names)), np.nan)
    values[:, SIDES] = np.array([known[name] for name in ids], float)
    records = Records.of(KNOWLEDGE, values, ids)
    list(geometry("key points", records, points))
    list(geometry("masks", records, masks))


def speed(args):
    """CPU time of each kind of evidence, at one size and at ten times that."""
    from abduce.audit.vision.crossmodal import ImageEvidence
    from abduce.audit.vision.model import VisionModel

    example = Path(__file__).parents[1] / "examples" / "audit_images" / "records.csv"
    records, model = read_records(example, KNOWLEDGE), Model.load("aircraft")
    heads = VisionModel.load(args.cache / "heads")
    images = [[sample.image] for sample in drawn_samples(args, "validation")]
    points = TopView(np.array([(0, 0), (0, 124), (-60, 80), (60, 80)], float), 0.5)
    kinds = {
        "photographs": (
            8,
            lambda some, n: ImageEvidence(KNOWLEDGE, some, dict(enumerate(images[:n])), heads),
        ),
        "key points": (
            1000,
            lambda some, n: OverheadEvidence(KNOWLEDGE, some, dict.fromkeys(range(n), points)),
        ),
    }
    for kind, (size, evidence) in kinds.items():
        for count in (size, 10 * size):
            some, start = records.take(np.arange(count) % len(records)), time.process_time()
            check(model, some, evidence=[evidence(some, count)])
            print(f"{count} records with {kind}: {time.process_time() - start:.1f} CPU s")


def main():
    tasks = {task.__name__: task for task in (drawn, photos, outlines, overhead, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--backbone", default=vision.BACKBONE)
    parser.add_argument("--size", type=int, nargs=2, default=vision.SIZE)
    parser.add_argument("--with-drawn", action="store_true", help="add drawings to the photos")
    parser.add_argument("--part", choices=("validation", "test"), default="test")
    parser.add_argument(
        "--variants", nargs="+", choices=("grounded", "no-grounding", "permuted-masks")
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        args.cache, args.size = args.cache or Path(scratch), tuple(args.size)
        args.cache.mkdir(parents=True, exist_ok=True)
        tasks[args.task](args)


if __name__ == "__main__":
    main()
