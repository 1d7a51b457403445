"""Charts as inline SVG, drawn by leather. Colours are the page's CSS variables, and legends are part of its HTML."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from xml.etree import ElementTree

import leather
import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

WIDTH, HEIGHT = 340, 270
COLOURS = 6
GUIDE = "var(--faint)"

# leather has no other way to take its measures; the style sheet sets fonts and colours to match.
vars(leather.theme).update(
    margin=0.03,
    tick_font_char_width=6,
    tick_font_char_height=10,
    axis_title_font_char_height=10,
    axis_title_gap=18,
    legend_font_char_height=0,
    legend_gap=0,
    background_color="none",
)


def colour(number: int) -> str:
    return f"var(--series-{number % COLOURS})"


@dataclass(frozen=True, eq=False)
class Series:
    """Points that are not finite are left out, which breaks a line. Only a named series is in the legend."""

    x: ArrayLike
    y: ArrayLike
    shape: Literal["line", "dashes", "dots"] = "line"
    colour: str = colour(0)
    name: str = ""
    size: float = 2

    def points(self) -> np.ndarray:
        return np.column_stack([self.x, self.y]).astype(float)


@dataclass(frozen=True, kw_only=True, eq=False)
class Chart:
    """At least one series must have a finite point."""

    title: str
    series: Sequence[Series]
    x_name: str | None = None
    y_name: str | None = None
    note: str = ""
    whole_x: bool = False
    rows: Sequence[str] = ()  # names for y = 0, 1, ..., in place of a numeric axis
    height: int = HEIGHT

    def svg(self) -> Markup:
        chart, shown = leather.Chart(), []
        for series in self.series:
            points = series.points()
            finite = np.isfinite(points).all(axis=1)
            if finite.any():
                pairs = [pair if known else [None, None] for pair, known in zip(points.tolist(), finite, strict=True)]
                chart.add_series(leather.Series(pairs), _shape(series))
                shown.append(points[finite])
        x, y = np.concatenate(shown).T
        chart.set_x_scale(_Scale(x.min(), x.max(), whole=self.whole_x))
        chart.add_x_axis(name=self.x_name and _short(self.x_name))
        if self.rows:
            chart.set_y_scale(_Scale(-0.4, len(self.rows) - 0.6))
            chart.add_y_axis(list(range(len(self.rows))), lambda at, *_: self.rows[at])
        else:
            chart.set_y_scale(_Scale(y.min(), y.max()))
            chart.add_y_axis(name=self.y_name and _short(self.y_name))
        about = {"viewBox": f"0 0 {WIDTH} {self.height}", "role": "img", "aria-label": self.title}
        root = ElementTree.Element("svg", about)
        root.append(chart.to_svg_group(WIDTH, self.height))
        return Markup(ElementTree.tostring(root, encoding="unicode"))  # which has escaped every text


class _Line(leather.Line):
    def legend_to_svg(self, *_: Any) -> list[Any]:
        return []


class _Dots(leather.Dots):
    legend_to_svg = _Line.legend_to_svg


def _shape(series: Series) -> leather.Shape:
    if series.shape == "dots":
        return _Dots(series.colour, series.size)
    return _Line(series.colour, 1, "4 4") if series.shape == "dashes" else _Line(series.colour, series.size)


class _Scale(leather.Scale):
    """leather's own scale fails on huge values and on a single one, and writes each position with 28 digits."""

    def __init__(self, low: float, high: float, whole: bool = False) -> None:
        size = max(abs(low), abs(high))
        margin = 0.02 * (high - low) if high - low > 1e-9 * size else 0.1 * size or 1
        self.low, self.high = float(low - margin), float(high + margin)
        rough = max((self.high - self.low) / 6, whole)
        power = 10.0 ** math.floor(math.log10(rough))
        self.step = next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= rough)

    def contains(self, value: float) -> bool:
        return self.low <= value <= self.high

    def project(self, value: float, start: float, end: float) -> float:
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 1)

    def ticks(self) -> list[float]:
        return [k * self.step for k in range(math.ceil(self.low / self.step), math.floor(self.high / self.step) + 1)]

    def format_tick(self, value: float, *_: int) -> str:
        size, place = max(abs(self.low), abs(self.high)), math.floor(math.log10(self.step))
        if 1e-3 < size < 1e6:
            return f"{value:{',' * (size >= 1e4)}.{max(0, -place)}f}"  # a year has no comma
        return f"{value:.{math.floor(math.log10(size)) - place + 1}g}"


def _short(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
