"""Rule files rendered from what was learned, with the templates in `logic/templates`."""

from functools import cache

import jinja2

from abduce.program.language.terms import term
from abduce.support.resources import LOGIC


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([LOGIC / "templates", LOGIC]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["term"] = term
    return environment


def render(template: str, **values: object) -> str:
    """Render a template. Every name in it must pass through the `term` filter."""
    return _environment().get_template(template).render(**values)
