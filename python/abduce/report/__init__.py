"""Self-contained HTML pages. Every value is escaped, so users' text stays text."""

from pathlib import Path

import jinja2

from abduce.support.outputs import PAGE, write_text

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader("abduce.report"),
    undefined=jinja2.StrictUndefined,
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: Path, template: str, **values: object) -> None:
    """Render a template that extends `page.html.j2`."""
    write_text(path, _ENVIRONMENT.get_template(template).render(**values), PAGE)
