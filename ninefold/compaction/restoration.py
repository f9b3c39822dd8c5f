"""What to hand an agent around a compaction of its own, which nobody previews."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from ninefold.compaction.choices import Choices
from ninefold.compaction.edits import CITATION, items, with_edits
from ninefold.conversation import markup
from ninefold.conversation.history import Conversation
from ninefold.conversation.secrets import without_secrets
from ninefold.summary.facts.files import changed_files
from ninefold.summary.facts.rules import standing_rules
from ninefold.summary.facts.words import persons_words, pin_item
from ninefold.summary.material import NINE
from ninefold.summary.page import CONSTRAINTS, WORDS

TAG = "ninefold-restored"
INSTRUCTION = (
    "Copy the following pins and standing rules into the summary word for word. "
    f"Do not copy any <{TAG}> block: it is given again after each summary."
)
LEAD_IN = (
    "The conversation was just summarised. This is quoted from the full transcript, in case the summary lost it. "
    "It is a record, not a list of open requests; later instructions win."
)
LONG_ITEM = 1_000  # Characters that an item may take before every other has had its turn.
_LEFT_OUT = "- [{} more did not fit]"


class Keepsakes:
    """Pins, rules, the person's words and the changed files of a whole line, with the user's edits and drops."""

    def __init__(self, conversation: Conversation, choices: Choices) -> None:
        self._conversation, self._edits = conversation, choices.edits
        self._history = without_secrets(choices.told(conversation.history(), conversation.rows))
        self._words = persons_words(self._history)
        self._pins = [pin_item(pin) for pin in choices.pins]
        rules = [rule for rule in standing_rules(self._words) if not any(rule.text in p.text for p in choices.pins)]
        edited = self._edited(CONSTRAINTS, [*self._pins, *(rule.item for rule in rules)])
        self._rules = [item for item in edited if item not in self._pins]

    def instruction(self, limit: int) -> str:
        """For the model that writes the summary. `limit` is in UTF-16 units, here and below."""
        pins = _Part("Pins", self._pins)
        rules = _Part("Standing rules, oldest first", self._rules, newest_first=True)
        # The client also echoes this into the context, so it gets only a part of what is allowed.
        room = limit // 2 - _size(INSTRUCTION) - pins.frame - rules.frame
        pins.stretch(rules.fill(pins.fill(pins.fill(room), longest=limit)))
        return _joined(INSTRUCTION, [pins, rules]) if self._pins or self._rules else ""

    def restoration(self, limit: int, fetch: str) -> str:
        """For the agent, once it has the summary. `fetch` is the command that prints a message, if there is one."""
        lead_in = f"{LEAD_IN} To read message #N in full, run: {fetch} N" if fetch else LEAD_IN
        changed = [file for file in changed_files(self._history, self._conversation.project) if not file.scratch]
        listed = [f"- {file.path}: {file.verb}" for file in sorted(changed, key=lambda file: file.last)]
        others = [title for title in self._edits if title not in (NINE[CONSTRAINTS - 1], NINE[WORDS - 1])]
        added = [item for title in others for item in items(with_edits("", self._edits[title])) if item.strip()]
        parts = pins, rules, notes, words, files = (
            _Part("Pins", self._pins),
            _Part("Standing rules, oldest first", self._rules, newest_first=True),
            _Part("What the user wrote into earlier summaries", added),
            _Part("What the user typed, in order", self._edited(WORDS, [message.item for message in self._words])),
            _Part("Files changed", listed, newest_first=True),
        )
        words.order = self._likeliest_lost_first(words.items)
        room = limit - _size(markup.wrapped(TAG, lead_in)) - sum(part.frame for part in parts)
        room = pins.fill(pins.fill(room), longest=limit)
        # Each first gets a share, so that many of one kind cannot crowd out the kinds after it.
        for part, share in ((rules, 0.5), (notes, 0.3), (files, 0.15)):
            room += part.fill(int(room * share)) - int(room * share)
        for part in (words, rules, notes, files):
            room = part.fill(room)
        room = pins.stretch(room)
        for part in (notes, words):
            room = part.fill(room, longest=limit)
        return markup.wrapped(TAG, _joined(lead_in, parts))

    def _edited(self, section: int, generated: Sequence[str]) -> list[str]:
        edits = self._edits.get(NINE[section - 1])
        edited = items(with_edits("\n".join(generated), edits)) if edits else generated
        return [item.rstrip("\n") for item in edited if item.strip()]

    def _likeliest_lost_first(self, messages: Sequence[str]) -> list[int]:
        """A summary keeps most words of the round that it covers, and almost none from before that."""
        in_context = {str(row.number) for row in self._conversation.context}
        current = [not in_context.isdisjoint(CITATION.findall(message[:20])) for message in messages]
        ends = (0, len(messages) - 1)
        return sorted(range(len(messages)), key=lambda i: (i not in ends, current[i], len(messages[i]) > LONG_ITEM, -i))


class _Part:
    """A titled list. Items get room in `order`, and are shown in their own."""

    def __init__(self, title: str, listed: Sequence[str], newest_first: bool = False) -> None:
        # Measured as they will stand inside the tag, which escapes whatever could close it.
        self.heading, self.items = f"\n\n## {title}", [item.replace(f"</{TAG}>", f"<\\/{TAG}>") for item in listed]
        self.order = list(range(len(listed)))[:: -1 if newest_first else 1]
        self.frame = len(f"{self.heading}\n{_LEFT_OUT.format(len(listed))}") if listed else 0
        self._shown: dict[int, str] = {}

    def fill(self, room: int, longest: int = LONG_ITEM) -> int:
        """Returns the room that is left."""
        for index in self.order:
            text, old = _clipped(self.items[index], longest), self._shown.get(index)
            extra = _size(text) - (_size(old) if old else -1)
            if 0 < extra <= room:
                self._shown[index], room = text, room - extra
        return room

    def stretch(self, room: int) -> int:
        """Like `fill`, for items that cannot be whole: each takes as much of the room as it can use."""
        for index in self.order:
            item, old = self.items[index], self._shown.get(index)
            if old and old != item:
                most = room + _size(old)
                kept = bisect_right(range(1, len(item)), most, key=lambda kept: _size(_cut(item, kept)))
                text = item if _size(item) <= most else _cut(item, kept)
                if len(text) > len(old) and _size(text) <= most:
                    self._shown[index], room = text, most - _size(text)
        return room

    @property
    def text(self) -> str:
        missing = len(self.items) - len(self._shown)
        lines = [self._shown[index] for index in sorted(self._shown)] + [_LEFT_OUT.format(missing)] * bool(missing)
        return "\n".join([self.heading, *lines]) if lines else ""


def _joined(opening: str, parts: Iterable[_Part]) -> str:
    return opening + "".join(part.text for part in parts)


def _clipped(item: str, longest: int) -> str:
    return item if len(item) <= longest + 100 else _cut(item, longest * 3 // 5)


def _cut(item: str, kept: int) -> str:
    head, tail = item[: kept - kept // 3], item[len(item) - kept // 3 :]
    return f"{head} [… {len(item) - len(head) - len(tail):,} characters left out …] {tail}"


def _size(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
