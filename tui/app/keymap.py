"""Every action of the app that the config can give another key."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module

from textual.binding import Binding

import tui.app
from ninefold.errors import NinefoldError


def bindings_by_place() -> dict[str, list[Binding]]:
    """A place is a module or folder of the app. Finding them imports all of it."""
    places: dict[str, list[Binding]] = {}
    for module in pkgutil.walk_packages(tui.app.__path__, "tui.app."):
        for value in vars(import_module(module.name)).values():
            if isinstance(value, type) and value.__module__ == module.name:
                own = [binding for binding in vars(value).get("BINDINGS", ()) if binding.id]
                places.setdefault(module.name.split(".")[2], []).extend(own)
    return {place: bindings for place, bindings in places.items() if bindings}


def check_actions(names: Iterable[str]) -> None:
    known = {binding.id for bindings in bindings_by_place().values() for binding in bindings}
    if unknown := [name for name in names if name not in known]:
        cause = f"The config gives a key to {', '.join(unknown)}, but there is no such action."
        raise NinefoldError(cause, "The manual's page on keys lists the names.")
