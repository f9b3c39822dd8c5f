"""How the size and the cost of a call to a model are worded, in the app and on the command line."""

from ninefold.models.route import Usage
from ninefold.text import plural


def size(usage: Usage, estimated: bool = False) -> str:
    mark = "~" * estimated
    parts = f", in {plural(usage.requests, 'request')}" if usage.requests > 1 else ""
    return f"{mark}{usage.input:,} tokens in, {mark}{usage.output:,} out{parts}"


def cost(usage: Usage) -> str:
    if usage.cost is None:
        return "price not known"
    return f"{'under $0.01' if usage.cost < 0.01 else f'about ${usage.cost:,.2f}'} at API list prices"


def used(usage: Usage) -> str:
    return f"Used {size(usage)}, {cost(usage)}."
