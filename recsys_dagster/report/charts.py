"""Charts as inline SVG. Their text is the browser's, so any script is legible; page.css styles them."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil, isfinite
from typing import Any
from xml.etree.ElementTree import tostring

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

FONT_SIZE = 13
LINE_OF_LABELS = 60  # characters that fit under a chart
STYLE = Style(label_font_size=FONT_SIZE, major_label_font_size=FONT_SIZE, value_font_size=FONT_SIZE)
Formatter = Callable[[float], str]


def bars(values: Mapping[str, float], formatter: Formatter = "{:.3f}".format, strong: str = "") -> Markup:
    """Return one labelled bar per entry, top to bottom. If one is named `strong`, the others are muted."""
    chart = _chart(
        pygal.HorizontalBar,
        formatter,
        height=30 * len(values) + 20,
        margin_right=100,
        show_x_labels=False,
        print_values=True,
        print_values_position="top",
        truncate_label=34,
    )
    labels = chart.x_labels = list(values)[::-1]
    muted = {"style": "fill: var(--muted-bar)"}
    chart.add("", [{"value": values[name], **(muted if strong not in ("", name) else {})} for name in labels])
    return _inline(chart, ", ".join(f"{name} {formatter(value)}" for name, value in values.items()))


def lines(
    x_labels: Sequence[object],
    series: Mapping[str, Sequence[float | None]],
    formatter: Formatter = "{:.3g}".format,
) -> Markup:
    """Return one line per series, with a legend. A value that is None or not finite leaves a gap."""
    chart = _chart(
        pygal.Line,
        formatter,
        height=240,
        margin_right=40,
        include_x_axis=True,
        allow_interruptions=True,
        max_scale=6,
        show_dots=len(x_labels) <= 60,
        show_minor_x_labels=False,
        x_labels_major_every=ceil(sum(len(str(label)) + 2 for label in x_labels) / LINE_OF_LABELS),
        truncate_label=-1,
    )
    chart.x_labels = [str(label) for label in x_labels]
    for name, values in series.items():
        chart.add(name, [value if value is not None and isfinite(value) else None for value in values])
    key = Markup('<span class="key color-{}">{}</span>')
    legend = Markup("").join(key.format(index, name) for index, name in enumerate(series) if len(series) > 1)
    return Markup('<div class="legend">{}</div>{}').format(legend, _inline(chart, ", ".join(series)))


def _chart(kind: type, formatter: Formatter, **options: Any) -> Any:
    return kind(
        width=520,
        margin=6,
        style=STYLE,
        css=[],
        js=[],
        show_legend=False,
        value_formatter=formatter,
        **options,
    )


def _inline(chart: Any, description: str) -> Markup:
    """Keep only the drawing: pygal adds a script, a random ID and today's date."""
    etree.to_etree()  # pygal would build with lxml wherever that is installed
    svg = chart.render_tree()
    svg[:] = [child for child in svg if child.tag == "g"]
    svg.attrib = {
        "viewBox": svg.attrib["viewBox"],
        "class": "chart",
        "role": "img",
        "aria-label": description,
    }
    return Markup(tostring(svg, encoding="unicode"))
