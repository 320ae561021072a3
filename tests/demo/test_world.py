import numpy as np
import pytest

from abduce.demo.street import CATEGORIES, REGIONS, draw_street
from abduce.demo.world import small_world
from abduce.support.errors import InputError


@pytest.fixture(scope="module")
def world():
    return small_world()


def test_one_seed_gives_one_world(world):
    first, second = (w.view(images=3).labelled.predictions for w in (world, small_world()))
    for name in first:
        np.testing.assert_array_equal(first[name].embedding, second[name].embedding)
        np.testing.assert_array_equal(first[name].box, second[name].box)


def test_vehicles_keep_to_the_road_and_trees_to_the_verge():
    street = draw_street(20, {}, np.random.default_rng(0))
    truth = street.truth
    x, y = (truth.box[:, :2] + truth.box[:, 2:] / 2).astype(int).T
    places = zip(truth.label, street.masks[truth.image, y, x], strict=True)
    assert {(CATEGORIES[label], REGIONS[region]) for label, region in places} == {
        ("car", "road"),
        ("truck", "road"),
        ("pedestrian", "road"),
        ("pedestrian", "verge"),
        ("tree", "verge"),
    }


def test_a_storm_floods_the_wrong_specialist_with_ghosts(world):
    storm = world.view({"snow": 2.2}, images=10).labelled
    assert len(storm.predictions["fog"]) > 3 * len(storm.truth.image)
    assert len(storm.predictions["fog"]) > 2 * len(storm.predictions["snow"])


@pytest.mark.parametrize(("mix", "cause"), [({"hail": 1}, "hail"), ({"fog": -1}, "0 or more")])
def test_impossible_weather_is_refused(world, mix, cause):
    with pytest.raises(InputError, match=cause):
        world.view(mix, images=1)
