"""A survey as one self-contained page. Users' text goes only through the template, which escapes it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

from yolith.radar.figures import Panel, numbered, plans
from yolith.radar.geojson import Coordinates, Record

_TEMPLATES = Environment(loader=PackageLoader("yolith.radar"), autoescape=True, trim_blocks=True, lstrip_blocks=True)


class Sheet(NamedTuple):
    """What the page shows of one file."""

    record: Record
    path: Coordinates
    panels: Sequence[Panel]


def as_report(
    sheets: Sequence[Sheet],
    settings: Mapping[str, object],
    errors: Sequence[Mapping[str, str]],
    warnings: Sequence[str],
    incomplete: str | None = None,
) -> bytes:
    found = (each for sheet in sheets for each in sheet.record.get("detections", ()))
    page = _TEMPLATES.get_template("report.html").render(
        sheets=sheets,
        classes=sorted(Counter((each["class_id"], each["label"]) for each in found).items()),
        plans=plans([(sheet.record, sheet.path) for sheet in sheets]),
        numbered=numbered,
        settings=settings,
        errors=errors,
        warnings=warnings,
        incomplete=incomplete,
    )
    return page.encode(errors="replace")  # a file name that is not valid UTF-8 holds surrogates
