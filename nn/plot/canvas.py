"""What every figure needs: axes to draw on, and text that stays as the user typed it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakSet

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# fmt: off
JAPANESE_FONTS = [
    "Noto Sans CJK JP", "Noto Sans JP", "Source Han Sans JP", "Hiragino Sans", "Yu Gothic",
    "Meiryo", "MS Gothic", "IPAexGothic", "IPAGothic", "TakaoGothic", "VL Gothic",
]
# fmt: on

_named: WeakSet[Artist] = WeakSet()


def axes(ax: Axes | None, figsize: tuple[float, float] | None = None) -> Axes:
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


def named(artist: Artist, label: object) -> None:
    """List `artist` in the legend, even if Matplotlib would take its label for a private one."""
    artist.set_label(str(label))
    _named.add(artist)


def finished(ax: Axes, **legend: Any) -> Axes:
    """Add the legend, if given its options, and let all text fall back on a Japanese font."""
    from matplotlib import font_manager
    from matplotlib.text import Text

    texts = [*ax.texts, ax.xaxis.label, ax.yaxis.label]
    if legend:
        listed = set(ax.get_legend_handles_labels()[0])
        handles = [x for x in ax.get_children() if x in _named or x in listed]
        entries = ax.legend(handles, ["label"] * len(handles), **legend).get_texts()
        for entry, handle in zip(entries, handles):
            entry.set_text(handle.get_label())
        texts += [entry for entry, handle in zip(entries, handles) if handle in _named]
    for text in texts:
        text.set_parse_math(False)
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fallback = [name for name in JAPANESE_FONTS if name in installed][:1]
    for text in ax.findobj(Text):
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *fallback])))
    return ax
