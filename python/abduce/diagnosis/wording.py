"""Faults in words: what is wrong, what the run does about it, and how to mend the source."""

from collections.abc import Iterator

from abduce.diagnosis.faults import QUESTIONS, Fault, Reading, arguments_of, by_kind, kind_of
from abduce.diagnosis.mending import Forms
from abduce.program.language.terms import SCALE
from abduce.scene.naming import counted, listing

_RESIZED = "map its boxes back to the pixels of the original image"
_UNSIZED = "give the images' sizes with --images, so that it can be undone exactly"
_LAID = "on each image, its boxes are laid on those of {names}"
_NO_SAY = "it has no say there"
_WORDS = {
    "box_form": ("boxes are {form}, not x, y, width, height", "write x, y, width, height"),
    "scaled": ("boxes are {scale} times their true size", _RESIZED),
    "padded": ("boxes are moved {0} to the right and {1} down, as by padding", _RESIZED),
    "upside_down": ("y counts up from the bottom of the image", "count y down from the top"),
    "stretched_to": ("boxes are in an image stretched to {0} × {1}", _RESIZED),
    "letterboxed_to": ("boxes are in a letterbox of {0} × {1}", _RESIZED),
    "longest_side": ("boxes are in an image resized to a longest side of {0}", _RESIZED),
    "shortest_side": ("boxes are in an image resized to a shortest side of {0}", _RESIZED),
    "scaled_by_image": (
        "boxes are in a resized image, by a scale that differs with its shape",
        _UNSIZED,
        _LAID,
    ),
    "padded_by_image": (
        "boxes are in a letterbox, whose padding differs from image to image",
        _UNSIZED,
        _LAID,
    ),
    "images_late": ("boxes are {images} {late}", "check how its outputs are paired with images"),
    "ids_raised": ("image ids are {steps} too {high}", "number its images as the others do"),
    "classes_shifted": (
        "class numbers are {places} too {high}",
        "check where its list of classes starts, or give --class-map",
    ),
    "class_means": (
        "classes are renumbered: {moves}",
        "check its list of classes, or give --class-map",
    ),
    "copy_of": ("is a copy of {0}", "leave it out", "it is left out, so that the two count once"),
    "does_not_cover": ("never predicts {names}", "", "its silence on that counts for nothing"),
    "stuck_on": (
        "repeats the same boxes on images {0} to {1}",
        "run it again on those images",
        _NO_SAY,
    ),
    "useless_on": ("is useless on images {0} to {1}", "run it again on those images", _NO_SAY),
    "useless_where": ("is useless on images {kind}", "train it on such images", _NO_SAY),
    "useless": (
        "hardly ever finds what is there",
        "check that it ran on these images, and give their sizes with --images",
        "it is left out",
    ),
    "tampered": (
        "its labels seem to have been tampered with, and no plainer fault explains them",
        "check who can write to its output",
        "labels are corrected where its embeddings allow, and weighed as under attack elsewhere",
    ),
}
"""What is wrong, the remedy and, for a fault that cannot be undone, the effect."""


def described(model: str, reading: Reading, evidence: str, forms: Forms) -> Fault:
    parts = list(_parts(reading, forms))
    what, remedy, effect = (" and ".join(dict.fromkeys(own)) for own in zip(*parts, strict=True))
    return Fault(model, reading, what, evidence, effect, remedy)


def _parts(reading: Reading, forms: Forms) -> Iterator[tuple[str, str, str]]:
    for kind, arguments in by_kind(reading).items():
        every = [arguments_of(text) for text in reading if kind_of(text) == kind]
        if kind not in _WORDS:
            yield listing(text for text in reading if kind_of(text) == kind), "", ""
            continue
        what, remedy, *effect = _WORDS[kind]
        first, words = next(iter(arguments), 0), {}
        words["names"] = listing((own[0] for own in every if own), 6)
        if kind == "box_form":
            words["form"] = ", ".join(forms[str(first)])
        elif kind == "scaled":
            x, y = (f"{value / SCALE:g}" for value in arguments)
            words["scale"] = x if x == y else f"{x} (across) and {y} (down)"
        elif kind == "class_means":
            words["moves"] = listing((f"its {said} is {meant}" for said, meant in every), 6)
        elif kind == "useless_where":
            pair = arguments_of(first) if str(first).startswith("(") else ()
            words["kind"] = "whose {} is {}".format(*pair) if len(pair) == 2 else f"of kind {first}"
        elif kind in QUESTIONS and isinstance(first, int):
            words |= {"images": counted(abs(first), "image"), "steps": str(abs(first))}
            words |= {"places": counted(abs(first), "place")}
            words |= (
                {"late": "late", "high": "high"} if first > 0 else {"late": "early", "high": "low"}
            )
        done = effect[0] if effect else "read as it was meant"
        yield what.format(*arguments, **words), remedy, done.format(**words)
