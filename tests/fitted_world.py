"""A small generated world and a fuser fitted on it, made once for all tests."""

from functools import cache

import abduce
from abduce.demo.world import MIXES, small_world


@cache
def world():
    return small_world(0)


@cache
def fuser():
    return abduce.fit(list(world().labelled.values()))


@cache
def view(images=12):
    return world().view(MIXES["two"], images=images, seed=1)
