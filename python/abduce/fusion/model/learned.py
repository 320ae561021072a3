"""What `fit` learns, apart from the rules: plain arrays, with no code in them."""

from dataclasses import field
from functools import cached_property

from abduce.diagnosis.habits import Habits
from abduce.scene.data import Array, Id
from abduce.support.bundles import bundle

EPSILONS = (0, 5, 10, 20, 50, 100, 150, 200, 250, 300, 400, 500, 600, 700, 800, 900)
"""The values of ε, in thousandths, that error rules are learned for."""


@bundle
class Forests:
    """A random forest for each class. Nodes and leaves are listed class by class, tree by tree."""

    splits: Array
    """(class, tree, feature, first leaf on the left, first leaf on the right) a node."""
    thresholds: Array
    leaves: Array
    """Classes × trees × leaves: the share of errors."""


@bundle
class Signature:
    """How a model's outputs follow from its embeddings, when nobody has tampered with them."""

    centres: Array
    """The centre of each class's pool."""
    whitening: Array
    """Width × components: makes distances to the centres comparable in every direction."""
    usual_distance: tuple[float, float]
    """The mean and spread of their logarithm in training."""
    label_head: Array
    """(Width + 1) × classes: log-probabilities of each label, up to a constant."""
    known: Array
    """The classes that had enough detections for `label_head`."""
    frequency: Array
    """Each label's smoothed share of the training detections."""
    contradictions: float
    """The share of untouched labels that `label_head` disputes."""
    score_head: Array
    """(Width + 1) × classes: the logit of the score."""
    tolerance: Array
    """How far each class's scores may be from that. Infinite where they do not follow it."""
    judged_from: float = 0.0
    """Below this score a label may be the model's second guess, and is not judged."""


@bundle
class Member:
    """One model of the ensemble."""

    name: str
    categories: tuple[tuple[Id, str], ...]
    """The numbering of its labelled data, where that differs from the ensemble's."""
    calibration: Array
    """Weights of `reliability.score_features`, then an offset for each class."""
    standing: Array
    """For each class, its say in a vote before any image is looked at."""
    ghosts: Array | None = None
    """2 × classes: the ghosts expected on an image, at least and for each true detection."""
    pools: Array | None = None
    """Label Vector Pools: the prototypes of every class, a row each."""
    forests: Forests | None = None
    signature: Signature | None = None
    habits: Habits | None = None


@bundle
class Network:
    """Log-odds from a candidate's features: linear, or with one hidden layer."""

    limits: Array
    """2 × measures: the range seen in training."""
    weights: Array
    """(Measures + indicators + 1) × units."""
    output: Array | None = None
    """A weight for each hidden unit, then the offset."""


@bundle
class Joint:
    """How the models behave together, learned where they share labelled images."""

    calm: Network
    attacked: Network | None


@bundle
class Networks:
    """What format 1 had in place of reasons. `fusion.format_1` runs them."""

    context: Network | None = None
    """Holds for any set of the models."""
    joint: Joint | None = None


@bundle
class Learned:
    classes: tuple[str, ...]
    category_ids: tuple[Id, ...]
    boxes: bool
    """False for an ensemble of classifiers."""
    members: tuple[Member, ...]
    fractions: bool = False
    """Whether boxes are in fractions of the image, not in pixels."""
    networks: Networks | None = None
    flood_tolerance: float = 1.0
    """How many times the expected ghosts a model may see before its share falls."""
    epsilon: int = 0
    paper_epsilon: int = 0
    paper_delta: int = 100
    """In thousandths: the conflicts that the models' own wrong labels account for."""
    class_map: tuple[tuple[str, Id, Id | None], ...] = ()
    shifts: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each of the user's reasons, how the other weights differ in a fit without it."""
    labelled: bool = True
    """False if it was estimated from the models' agreement alone."""

    def member(self, name: str) -> Member:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Member]:
        return {member.name: member for member in self.members}
