"""What every figure shares: colours, axes, and writing users' words so that they stay words."""

import re
import warnings
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.container import Container

MAGENTA, TEAL = "#E4007F", "#007979"
LINE_COLOURS = (TEAL, MAGENTA, "#E69F00", "#3B5BDB", "#7B4B2A", "#56B4E9", "#7A9A01", "#777777")
CJK_FONTS = (
    *(
        "Microsoft YaHei",
        "SimHei",
        "PingFang SC",
        "Hiragino Sans GB",
        "Heiti TC",
        "Arial Unicode MS",
    ),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC"),
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback", "SimSun"),
)
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]")
_told: WeakSet[Any] = WeakSet()  # the figures whose missing font has been reported
_ours: WeakSet[Any] = WeakSet()  # the artists and legends that edulin has drawn and named
_users: WeakSet[Any] = WeakSet()  # the others, whose labels are left as they are


def axes(ax: Axes | None, width: float = 6, height: float = 4.2) -> Axes:
    if ax is not None:
        # A line of ours that is in no legend yet is known by its gid.
        unmarked = (each for each in ax.get_children() if each.get_gid() is None)
        _users.update(each for each in unmarked if each not in _ours)
        return ax
    from matplotlib import pyplot

    ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def ink() -> str:
    """The colour of text in the current style, which shows on its background."""
    return to_hex(rcParams["text.color"])


def next_line(ax: Axes, gid: str, title: str, label: str | None) -> tuple[bool, str, str | None]:
    """For a model's line: whether it is the first here, its colour and its label.

    One model is named by the title. Once there are more, their names move to the legend.
    """
    earlier = [line for line in ax.lines if line.get_gid() == gid]
    if earlier and not _is_labelled(earlier[0]):
        earlier[0].set_label(ax.get_title())
    name(ax, title="" if earlier else title)
    colours = (ink(), *LINE_COLOURS[2:])  # never the points' own
    return not earlier, colours[len(earlier) % len(colours)], label or (title if earlier else None)


def _is_labelled(artist: Any) -> bool:
    """By edulin, whatever the label starts with, or by the user."""
    return not re.fullmatch(r"_child\d+|_container\d+|_nolegend_|", str(artist.get_label() or ""))


def cjk_font() -> str | None:
    """An installed font for Chinese, even one installed since matplotlib listed the fonts."""
    manager = font_manager.fontManager
    if not {font.name for font in manager.ttflist} & set(CJK_FONTS):
        for file in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
            try:
                manager.addfont(file)
            except (OSError, RuntimeError):  # matplotlib skipped it because it cannot read it
                continue
    installed = {font.name for font in manager.ttflist}
    return next((name for name in CJK_FONTS if name in installed), None)


def as_text(ax: Axes, words: Sequence[object]) -> tuple[list[str], dict[str, Any]]:
    """The strings to draw and their Text properties: no TeX, and a font that has the characters."""
    strings = list(map(str, words))
    style: dict[str, Any] = {"parse_math": False, "usetex": False}
    if not any(map(_CJK.search, strings)):
        return strings, style
    if font := cjk_font():  # last in the list, so digits and minus signs keep the usual font
        return strings, style | {"fontfamily": [*rcParams["font.family"], font]}
    if ax.figure not in _told:
        _told.add(ax.figure)
        warnings.warn(
            "No font for Chinese is installed, so it is drawn as codes. Install Noto Sans CJK SC, "
            "or on Debian and Ubuntu run: apt install fonts-wqy-microhei",
            stacklevel=2,
        )
    return [_CJK.sub(lambda found: f"\\u{ord(found[0]):04x}", s) for s in strings], style


def name(ax: Axes, x: object = None, y: object = None, title: object = None) -> None:
    for write, words in ((ax.set_xlabel, x), (ax.set_ylabel, y), (ax.set_title, title)):
        if words is not None:
            (string,), style = as_text(ax, [words])
            write(string, **style)


def legend(ax: Axes, loc: str = "best") -> None:
    """Name all that has a label, and keep whatever else the user's own legend had."""
    handles: list[Any] = [*ax.collections, *ax.patches, *ax.lines, *ax.containers]
    entries: dict[Any, str] = {
        each: str(each.get_label()) for each in handles if _is_labelled(each)
    }
    if old := ax.get_legend():
        for handle, text in zip(old.legend_handles, old.get_texts(), strict=True):
            if text not in _ours and text.get_text() not in entries.values():
                entries[handle] = text.get_text()
    crowded = sum(np.size(c.get_offsets()) for c in ax.collections) > 10_000
    where: Any = "upper right" if crowded else loc
    box = ax.legend(list(entries), ["x"] * len(entries), loc=where, fontsize="small")
    for text, (handle, label) in zip(box.get_texts(), entries.items(), strict=True):
        if isinstance(handle, Container) or handle in _users or handle not in handles:
            text.set_text(label)
        else:
            (string,), style = as_text(ax, [label])
            text.set(text=string, **style)
            _ours.update([text, handle])


def class_style(number: int) -> dict[str, Any]:
    """A class's colour and marker. Of two, the negative is teal and the positive magenta."""
    return {"color": LINE_COLOURS[number % len(LINE_COLOURS)], "marker": "o^sDvP*"[number % 7]}


def dots(count: int) -> dict[str, Any]:
    """Scatter settings that suit this many points."""
    return {
        "s": max(3, min(32, 12000 / max(count, 1))),
        "linewidths": 0,
        "rasterized": count > 5000,
        "zorder": 2,
    }
