"""Every rule test in this folder. `abduce test tests/cases` runs the same."""

from pathlib import Path

import pytest

from abduce import testing


@pytest.mark.parametrize(
    "path", testing.find_rule_tests(Path(__file__).parent), ids=lambda path: path.stem
)
def test_case(path):
    testing.assert_passes(path)
