"""Renders self-contained HTML pages.

Users' names for layers and files appear only in the templates, which escape them. Plots show layers by number.
"""

import base64
import io
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from yolith.marks import write_marked

BLUE, ORANGE, RED, GREEN, PURPLE, GREY = "#2f6db5", "#e39a1c", "#cc3333", "#3a9a6e", "#8a63b8", "#8a919c"

_TEMPLATES = Environment(
    loader=PackageLoader("yolith.debug"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: Path, template: str, **values: object) -> None:
    """A template is named after the command that writes it."""
    # A file name that is not valid UTF-8 holds surrogates.
    page = _TEMPLATES.get_template(template).render(values).encode(errors="replace")
    write_marked(path, io.BytesIO(page), template.partition(".")[0])


def data_uri(kind: str, contents: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(contents).decode()}"


def new_plot(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot(axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def svg(figure: Figure) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return data_uri("image/svg+xml", drawing.getvalue())
