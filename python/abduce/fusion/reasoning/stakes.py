"""Which candidates lie too far below their bar for the user's objectives to pay for raising them.

Raising a candidate changes labels only on its object and on those that it contests. If nothing but
objectives reads these, and all that they stake there is less than the shortfall, then any answer
set that raises it is worse than the same one without.
"""

from collections.abc import Iterable

import numpy as np

from abduce.fusion.reasoning.places import Places
from abduce.program import relations
from abduce.program.grounding.relevance import Touch
from abduce.program.relations import Table
from abduce.scene.data import Array


def out_of_reach(
    touches: Iterable[Touch], places: Places, margins: Table, contests: Table
) -> Table:
    """The classes and objects of those among `margins`, which is over_bar/3."""
    objects = np.unique(margins[1])
    staked = sum((_staked(touch, places, objects) for touch in touches), np.zeros(len(objects)))
    ends = contests[1::2].compress(contests[1] != contests[3], axis=1)
    near, far = (relations.places(x, objects) for x in relations.union([ends, ends[::-1]]))
    around = staked + np.bincount(near, staked[far], len(objects))
    return margins[:2].compress(-margins[2] > around[relations.places(margins[1], objects)], axis=1)


def _staked(touch: Touch, places: Places, objects: Array) -> Array:
    """For each object, the most that its labels can change the cost at priority 0 by this atom."""
    known, rows = touch.reach
    weights = np.full(rows.shape[1], np.inf)
    if touch.stakes:
        rows = touch.stakes()
        weight, priority = rows[len(known) : len(known) + 2]
        weights = np.select([priority == 0, priority < 0], [np.abs(weight), 0], np.inf)
    staked = np.zeros(len(objects))
    for place in places[touch.predicate]:
        if place in known:
            at = relations.places(rows[known.index(place)], objects)
            staked += np.bincount(at[at >= 0], weights[at >= 0], len(objects))
        else:
            staked += weights.sum()
    return staked
