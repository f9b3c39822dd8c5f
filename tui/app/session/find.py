"""Finds text anywhere in one session's history."""

from collections.abc import Sequence

from ninefold.conversation.rows import Row


class Finder:
    def __init__(self, items: Sequence[Row | str]) -> None:
        self._items = items
        self._texts: list[str] = []

    def matches(self, query: str) -> list[int]:
        """The indexes of the rows that hold `query`, in any case; or of row N for #N."""
        rows = ((index, item) for index, item in enumerate(self._items) if isinstance(item, Row))
        if query[:1] == "#" and query[1:].isdecimal():
            return [index for index, row in rows if str(row.number) == query[1:]]
        if not self._texts:
            self._texts = [item.whole.casefold() if isinstance(item, Row) else "" for item in self._items]
        query = query.casefold()
        return [index for index, text in enumerate(self._texts) if query in text] if query else []
