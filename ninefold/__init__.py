"""Count, compact and check the context of an LLM conversation."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ninefold.check.finding import Finding
    from ninefold.errors import NinefoldError
    from ninefold.library.auto import AutoCompactor
    from ninefold.library.compaction import Compacted, compact
    from ninefold.library.lists import count_tokens
    from ninefold.models.route import Usage

__all__ = ["AutoCompactor", "Compacted", "Finding", "NinefoldError", "Usage", "compact", "count_tokens"]
_HOMES = {
    "AutoCompactor": "library.auto",
    "Compacted": "library.compaction",
    "Finding": "check.finding",
    "NinefoldError": "errors",
    "Usage": "models.route",
    "compact": "library.compaction",
    "count_tokens": "library.lists",
}

if not TYPE_CHECKING:  # A type checker would take any misspelt name for an export.

    def __getattr__(name: str) -> object:
        """Every import of a submodule passes through this file, so the exports load on first use."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
