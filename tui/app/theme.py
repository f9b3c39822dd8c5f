"""The two themes, and the named inks that hand-drawn lines are written in."""

from functools import cache

from rich.style import Style
from textual.theme import Theme

_INKS = {  # name: (dark, light)
    "text": ("#d5d9e4", "#23283a"),
    "muted": ("#8b93a9", "#60677c"),
    "faint": ("#4a5168", "#b4b9c7"),
    "accent": ("#8fb3ff", "#2457c5"),
    "good": ("#8ed09a", "#1b7336"),
    "warn": ("#eec170", "#8f5e00"),
    "bad": ("#f2868f", "#bb2435"),
    "code": ("#7fd1d8", "#0a6d78"),
    "keyword": ("#c5a3f5", "#7238bd"),
    # What fills a context.
    "overhead": ("#6c7590", "#8a90a3"),
    "summary": ("#f09ac8", "#b42c78"),
    "you": ("#eec170", "#8f5e00"),
    "replies": ("#8fb3ff", "#2457c5"),
    "thinking": ("#c5a3f5", "#7238bd"),
    "calls": ("#8ed09a", "#1b7336"),
    "results": ("#5cbcc9", "#0f7f8c"),
    "notes": ("#b9a58f", "#7d6548"),
    "track": ("#2c3145", "#dcdde3"),
    # Backgrounds.
    "paper": ("#14161f", "#fbfaf7"),
    "panel": ("#1d202d", "#efede7"),
    "cursor": ("#2e3a5c", "#d3e0fb"),
    "resting": ("#232839", "#e7e9ef"),
    "linked": ("#3a3423", "#faeec6"),
}
_ATTRIBUTES = ("bold", "italic", "underline", "strike", "reverse")


@cache
def ink(names: str, dark: bool) -> Style:
    """Such as "bold warn" or "text on cursor"."""
    words = (word if word in (*_ATTRIBUTES, "on") else _INKS[word][not dark] for word in names.split())
    return Style.parse(" ".join(words))


def _theme(name: str, dark: bool) -> Theme:
    colour = {key: pair[not dark] for key, pair in _INKS.items()}
    variables = {"muted": colour["muted"], "faint": colour["faint"], "scrollbar": colour["faint"]}
    variables |= {f"scrollbar-background{state}": colour["paper"] for state in ("", "-hover", "-active")}
    variables |= {"scrollbar-corner-color": colour["paper"], "input-selection-background": colour["cursor"]}
    return Theme(
        name,
        primary=colour["accent"],
        secondary=colour["code"],
        accent=colour["accent"],
        warning=colour["warn"],
        error=colour["bad"],
        success=colour["good"],
        foreground=colour["text"],
        background=colour["paper"],
        surface=colour["paper"],
        panel=colour["panel"],
        dark=dark,
        variables=variables,
    )


THEMES = (_theme("dark", True), _theme("light", False))
