"""What every figure needs: axes to draw on, and text that stays as the user typed it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakSet

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

JAPANESE_FONTS = [
    "Noto Sans CJK JP",
    "Noto Sans JP",
    "Source Han Sans JP",
    "Hiragino Sans",
    "Yu Gothic",
    "Meiryo",
    "MS Gothic",
    "IPAexGothic",
    "IPAGothic",
    "TakaoGothic",
    "VL Gothic",
]

# The artists given to add_to_legend. A later figure on the same axes lists them again.
_in_legend: WeakSet[Artist] = WeakSet()


def get_axes(ax: Axes | None, figsize: tuple[float, float] | None = None) -> Axes:
    """The given axes, or those of a new figure."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "nn.plot needs matplotlib, which comes with the extra hanagrad[plot]: "
            'run pip install ".[plot]" in the hanagrad folder'
        ) from error
    return pyplot.subplots(figsize=figsize, layout="constrained")[1]


def add_to_legend(artist: Artist, label: object) -> None:
    """Have `finish` list the artist, even if its label starts with _, which Matplotlib hides."""
    artist.set_label(str(label))
    _in_legend.add(artist)


def finish(ax: Axes, **legend_options: Any) -> Axes:
    """Draw the legend, if it is given options, and make the text safe for any label."""
    for text in *ax.texts, ax.xaxis.label, ax.yaxis.label:
        text.set_parse_math(False)  # A $ in a name must not start a formula.
    if legend_options:
        labelled, _ = ax.get_legend_handles_labels()
        artists = [x for x in ax.get_children() if x in _in_legend or x in labelled]
        # The real labels go in afterwards, so that Matplotlib cannot hide any of them.
        legend = ax.legend(artists, ["label"] * len(artists), **legend_options)
        for text, artist in zip(legend.get_texts(), artists):
            text.set_text(artist.get_label())
            if artist in _in_legend:
                text.set_parse_math(False)
    _fall_back_on_japanese_font(ax)
    return ax


def _fall_back_on_japanese_font(ax: Axes) -> None:
    from matplotlib.font_manager import get_font_names
    from matplotlib.text import Text

    installed = get_font_names()
    fonts = [name for name in JAPANESE_FONTS if name in installed]
    for text in ax.findobj(Text):
        families = text.get_fontfamily()
        if fonts and fonts[0] not in families:
            text.set_fontfamily([*families, fonts[0]])
