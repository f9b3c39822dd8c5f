"""An action is described once. The footer, the help, the palette and the manual all read that description."""

from textual.binding import Binding
from textual.screen import Screen


def key(keys: str, action: str, label: str, help: str, show: bool = True) -> Binding:
    """`label` is for the footer. The action's name is also its id, by which the config gives it another key."""
    return Binding(keys, action, label, show=show, tooltip=help, id=action.removeprefix("app."))


def available(screen: Screen[object]) -> dict[str, list[Binding]]:
    """What can be done here and now, by action. What is particular to this place comes first."""
    actions: dict[str, list[Binding]] = {}
    for _, binding, enabled, _ in screen.active_bindings.values():
        if enabled and binding.id and binding.tooltip:
            actions.setdefault(binding.id, []).append(binding)
    bases = (*type(screen).__mro__[1:], type(screen.app))
    inherited = {getattr(binding, "id", None) for base in bases for binding in vars(base).get("BINDINGS", ())}
    last = {"back": 2, "help": 3}
    return dict(sorted(actions.items(), key=lambda entry: last.get(entry[0], entry[0] in inherited)))
