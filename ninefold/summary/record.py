"""Fits the person's words into the budget. Each cut in them is reported."""

from collections.abc import Sequence
from dataclasses import replace

from ninefold.check.finding import Finding
from ninefold.summary.facts.rules import PASTE
from ninefold.summary.facts.words import REFERENCE, Words
from ninefold.summary.page import WORDS, Page
from ninefold.text import one_line

OMISSION = "characters left out"
LEFT_OUT = "left out to fit the budget"
LONGEST_TOKEN = 16  # In characters, nearly always: longer text is known not to fit without counting it.


def fitted_words(
    words: Sequence[Words], page: Page, room: int, floor: int, may_grow: bool
) -> tuple[list[str], list[Finding]]:
    """The items of section 6, and the cuts. Pastes give way to leave `floor` of the room for the state of the work."""

    def cost(message: Words) -> int:
        return room + 1 if len(message.text) > max(PASTE, room * LONGEST_TOKEN) else page.cost([message.item])

    shown, costs = list(words), [cost(message) for message in words]
    total = sum(costs)

    def show(index: int, message: Words) -> None:
        nonlocal total
        shown[index], total = message, total - costs[index]
        costs[index] = cost(message)
        total += costs[index]

    # The largest go first, and are cut harder only if that was not enough.
    pastes = sorted((i for i, message in enumerate(words) if len(message.text) > PASTE), key=lambda i: -costs[i])
    for keep in (PASTE * 3 // 4, PASTE // 4):
        for index in pastes:
            if total > room - floor:
                show(index, _shortened(words[index], keep))
    for index, message in enumerate(shown):
        if total > room - floor // 2 and not may_grow and message.asked:
            show(index, replace(message, asked=""))
    gone = 0
    while not may_grow and gone < len(words) and total + page.cost(_reference(words, gone)) > room:
        total -= costs[gone]
        gone += 1
    cuts = [
        _cut(LEFT_OUT if index < gone else "shortened", message)
        for index, message in enumerate(words)
        if index < gone or shown[index].text != message.text
    ]
    return _reference(words, gone) + [message.item for message in shown[gone:]], cuts


def is_left_out(cut: Finding) -> bool:
    return cut.text.startswith(f"Your message #{cut.number} is {LEFT_OUT}")


def _shortened(message: Words, keep: int) -> Words:
    text = message.text
    head, tail = text[: keep * 3 // 5], text[-keep * 2 // 5 :]
    mark = f"[… {len(text) - len(head) - len(tail):,} {OMISSION} …]"
    return replace(message, text=f"{head}\n{mark}\n{tail}")


def _reference(words: Sequence[Words], count: int) -> list[str]:
    if not count:
        return []
    rest = f", with the user's other messages up to #{words[count - 1].number}" if count > 1 else ""
    return [f"#{words[0].number} {REFERENCE} to fit the budget{rest}]"]


def _cut(what: str, message: Words) -> Finding:
    text = f"Your message #{message.number} is {what}: {one_line(message.text, 80)}"
    return Finding("shortened", text, message.number, WORDS, message.item)
