"""The colours of a graph that is saved as a file: graphs.css in the light theme, as attributes.

A file has no style sheet, so that it looks the same in every program. A browser test compares
these with what the page paints.
"""

Paint = dict[str, str]  # SVG's presentation attributes
_Rules = dict[str, Paint]  # by the class of an element

_WHITE, _PANEL, _TEXT, _MUTED, _LINE = "#ffffff", "#f7f7f9", "#1e2029", "#5b5f70", "#8b8e9e"
_ACCENT, _ADDED, _REMOVED, _WARNING = "#4f46c8", "#116a38", "#b3261e", "#7d5200"
_SELECTED, _HEAT, _DOMINATED, _FRONTIER = "#b67800", "#e8590c", "#0d8394", "#c9620a"
_INK = {"o": "#7230b8", "k": "#7230b8", "t": "#0b6672", "n": "#9a4307", "s": "#2b6a1e"}
_INK |= {"g": "#1c55b8", "l": "#9c2a6b", "c": _MUTED, "f": _MUTED}
_WARMTH = (0.09, 0.18, 0.28, 0.39, 0.5)


def _tint(colour: str, share: float) -> str:
    return "#" + bytes(round(255 + (c - 255) * share) for c in bytes.fromhex(colour[1:])).hex()


def _fill(colour: str, *kinds: str) -> _Rules:
    return {kind: {"fill": colour} for kind in kinds}


def _block(edge: str, fill: str, width: str = "1") -> _Rules:
    outline = {"stroke": edge, "stroke-width": width}
    return {"outline": outline, "pill": {"stroke": edge}, "head": {"fill": fill}}


def _edge(colour: str, width: str = "1.2") -> _Rules:
    return {"wire": {"stroke": colour, "stroke-width": width}, "tip": {"fill": colour}}


_PLAIN: _Rules = {
    **{kind: {"fill": colour} for kind, colour in _INK.items()},
    **_fill(_MUTED, "aside", "note", "label"),
    **_fill(_WHITE, "paper", "body"),
    "tip": {"fill": _MUTED},
    "scene": {"fill": _TEXT},
    "loop": {"fill": _ACCENT, "fill-opacity": ".06", "stroke": _ACCENT, "stroke-opacity": ".3"},
    "head": {"fill": "#ededf2"},
    "outline": {"fill": "none", "stroke": _LINE},
    "band": {"fill": "none"},
    "name": {"font-weight": "600"},
    "wire": {"fill": "none", "stroke": _MUTED, "stroke-width": "1.2"},
    "pill": {"fill": _WHITE, "stroke": _LINE},
    "value-selected": {"fill": _ACCENT, "font-weight": "700", "text-decoration": "underline"},
}

_OUTLINED: _Rules = {"outline": {"stroke": _SELECTED, "stroke-width": "2"}}
_FINDING: _Rules = {"note": {"fill": _ADDED, "font-weight": "700"}}

# By a group's class and one of its styles. A later rule wins, as in the style sheet.
_STYLED: dict[str, _Rules] = {
    **{
        f"block heat-{level}": {"head": {"fill": _tint(_HEAT, warmth)}, "aside": {"fill": _TEXT}}
        for level, warmth in enumerate(_WARMTH, 1)
    },
    "block stub": {
        "body": {"fill": _PANEL},
        "outline": {"stroke-dasharray": "4 3"},
        "name": {"fill": _ACCENT, "font-weight": "400"},
    },
    "block plus": _block(_ADDED, "#c4eed1"),
    "block minus": _block(_REMOVED, "#fdd8d4"),
    "block offending": _block(_REMOVED, "#fdd8d4", "2"),
    "block edited": _block(_WARNING, "#fdf5dd"),
    "block is-selected": _OUTLINED,
    "block is-related": _OUTLINED,
    "block dominated": _block(_DOMINATED, _tint(_DOMINATED, 0.2)),
    "block frontier": _block(_FRONTIER, _tint(_FRONTIER, 0.24), "2"),
    "block current": _block(_ACCENT, "#ebeafc", "2"),
    "block unreached": {
        **_fill(_PANEL, "head", "body"),
        **_fill(_MUTED, "block", *_INK),
        "outline": {"stroke-dasharray": "2 3"},
    },
    "edge back": _edge(_ACCENT),
    "edge plus": _edge(_ADDED, "2.4"),
    "edge minus": _edge(_REMOVED, "2.4"),
    "edge frontier": _edge(_FRONTIER, "2.4"),
    "edge open": _edge(_TEXT),
    "edge current": _edge(_ACCENT, "2.4"),
    "edge unreached": {"wire": {"stroke-dasharray": "2 4", "stroke-opacity": ".7"}},
    "edge heat-0": {"wire": {"stroke-opacity": ".45"}},
    **{f"edge heat-{level}": _edge(_HEAT, f"{0.6 + 0.6 * level:.1f}") for level in range(1, 6)},
    "line gap": _fill(_MUTED, "line"),
    "line dim": _fill(_MUTED, "line", *_INK),
    "line plus": _fill("#ebf9ef", "band"),
    "line minus": _fill("#fef1f0", "band"),
    "line offending": _fill("#fef1f0", "band"),
    "line edited": _fill("#fdf5dd", "band"),
    "line concerned": {**_fill("#eff0fb", "band"), **_FINDING},
    "line current": {"band": {"fill": "#ebeafc", "stroke": _ACCENT}},
    "line live": {"line": {"fill": _INK["t"], "font-style": "italic"}},
    "line constant": _FINDING,
    "line is-related": _fill("#fff8e0", "band"),
    "line is-selected": {"band": {"fill": "#fff0bd", "stroke": _SELECTED}},
}


def paint(kind: str, groups: tuple[str, ...] = ()) -> Paint:
    """The attributes of an element inside groups with these classes, such as `block current`."""
    styles = {f"{group.split()[0]} {style}" for group in groups for style in group.split()[1:]}
    result = dict(_PLAIN.get(kind, {}))
    for style, rules in _STYLED.items():
        if style in styles:
            result |= rules.get(kind, {})
    return result
