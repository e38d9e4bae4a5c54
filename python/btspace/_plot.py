"""The layers of a map on matplotlib axes. Nothing else imports matplotlib."""

from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, TwoSlopeNorm
from numpy.typing import NDArray

from ._base import Record


def draw(layer: Record, ax: Axes | None, legend: bool, style: Record) -> Artist:
    """Draws a layer as the extension gives it."""
    ax = plt.gca() if ax is None else ax
    cells = np.array(layer["cells"]["data"], dtype=float).reshape(layer["cells"]["dim"])
    for axis, label, values in zip((ax.xaxis, ax.yaxis), layer["axis_labels"], layer["axis_values"], strict=False):
        axis.set_label_text(_plain(label))
        if values:
            axis.set_ticks(range(len(values)), values)
    if layer["keys"]:
        return _kinds(layer, cells, ax, legend, style)
    if len(layer["edges"]) == 1:
        return _curve(layer, cells[:, 0], ax, style)
    known = cells[np.isfinite(cells)]
    limits = _diverging_limits(known, style) if layer["name"] == "margin" else None
    if limits:
        rest = {key: value for key, value in style.items() if key not in ("vmin", "vmax")}
        style = {"cmap": "RdBu", "norm": TwoSlopeNorm(0, *limits)} | rest
    image = ax.imshow(cells.T, **_placed(layer) | style)
    if legend and known.size and ax.figure:
        # Each side of zero has its own scale, so each needs its own ticks.
        ticks = [limits[0], limits[0] / 2, 0, limits[1] / 2, limits[1]] if limits else None
        ax.figure.colorbar(image, ax=ax, label=layer["label"], ticks=ticks, format="%.3g" if limits else None)
    return image


def _diverging_limits(known: NDArray[np.float64], style: Record) -> tuple[float, float] | None:
    """The ends of a colour scale that has zero inside it, unless the user brings a scale."""
    if "norm" in style or not known.size:
        return None
    least = style.get("vmin", known.min())
    most = style.get("vmax", known.max() if known.max() > 0 else -least)
    return (least, most) if least is not None and most is not None and least < 0 < most else None


def _kinds(layer: Record, cells: NDArray[np.float64], ax: Axes, legend: bool, style: Record) -> Artist:
    names, colors = zip(*layer["keys"], strict=True)
    own: Record = {"cmap": ListedColormap(np.array(colors) / 255), "vmin": -0.5, "vmax": len(names) - 0.5}
    if len(layer["edges"]) == 2:
        image = ax.imshow(cells.T, **_placed(layer) | own | style)
    else:
        # Bands as high as the axes, which leave the vertical scale to whatever else is drawn.
        limits, is_automatic = ax.get_ylim(), ax.get_autoscaley_on()
        ax.set_autoscaley_on(False)
        data = ax.dataLim.frozen()
        image = ax.imshow(cells.T, transform=ax.get_xaxis_transform(), **_placed(layer) | own | style)
        ax.dataLim.set_points(np.column_stack([ax.dataLim.intervalx, data.intervaly]))
        cast("Any", image.sticky_edges).y.clear()
        ax.set_ylim(limits, auto=is_automatic)
    # Empty patches, so that a later `ax.legend()` has these keys beside the user's own.
    occurring = np.unique(cells[np.isfinite(cells)])
    for kind in occurring:
        color = image.to_rgba(kind, alpha=style.get("alpha"))
        ax.fill([], [], facecolor=color, label=_plain(names[int(kind)]))
    if legend and occurring.size:
        ax.legend(loc="upper right")
    return image


def _curve(layer: Record, values: NDArray[np.float64], ax: Axes, style: Record) -> Artist:
    lo, hi = layer["edges"][0]
    edges = np.linspace(lo, hi, len(values) + 1)
    own: Record = {"marker": "o", "linestyle": ""} if layer["axis_values"][0] else {}
    ax.set_ylabel(layer["label"])
    return ax.plot((edges[:-1] + edges[1:]) / 2, values, **own | style)[0]


def _placed(layer: Record) -> Record:
    across, up = [*layer["edges"], [0, 1]][:2]
    return {"extent": (*across, *up), "origin": "lower", "aspect": "auto", "interpolation": "nearest"}


def _plain(text: str) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")
