"""How a session is named in a list, in the app and on the command line."""

from collections.abc import Iterable
from itertools import pairwise
from os.path import commonprefix

from storage.actions.unwanted import is_unique
from storage.store.catalogue import Entry
from tui.display import age, rounded

SHORTEST_ID = 8


def age_of(entry: Entry) -> str:
    return age(entry.updated).removesuffix(" ago")


def size_of(entry: Entry) -> str:
    return "~" * entry.estimated + rounded(entry.tokens) if entry.tokens else ""


def marks(entry: Entry) -> str:
    return " (stored only)" * entry.gone


def standing(in_context: bool) -> str:
    """Whether the model still has a message."""
    return "in context" if in_context else "history"


def short_ids(sessions: Iterable[str]) -> dict[str, str]:
    """For each long id, a prefix that no other one has."""
    lengths = dict.fromkeys(sorted(set(sessions)), SHORTEST_ID)
    for pair in pairwise(list(lengths)):
        for id in pair:
            lengths[id] = max(lengths[id], len(commonprefix(pair)) + 1)  # noqa: RUF071
    return {id: id[:length] for id, length in lengths.items() if is_unique(id)}
