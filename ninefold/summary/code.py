"""Offers the project: the files that changed and how, its commands, and the names that belong to each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ninefold.conversation.rows import Act, Row
from ninefold.summary.facts.failures import command_of, has_failed, is_check, purposes
from ninefold.summary.facts.files import ChangedFile, split_path
from ninefold.summary.facts.names import Name, definitions
from ninefold.summary.facts.prose import excerpt, gist, width
from ninefold.summary.page import ARCHITECTURE, FILES, GIVE_UP, Offer, Page
from ninefold.summary.story import Ages, quoted_start
from ninefold.text import plural

MOST_NAMES = 700
MOST_IN_A_LINE = 60


def file_lists(files: Sequence[ChangedFile]) -> Iterator[list[Offer]]:
    """The whole list in ever less space: by file, by folder, by name, and then only the latest."""
    yield [Offer(FILES, _place(file), file.item) for file in files]
    folders: dict[str, list[ChangedFile]] = defaultdict(list)
    for file in files:
        folders[split_path(file.path)[0]].append(file)
    yield [_grouped(f"in {folder or './'}", group) for folder, group in folders.items()]
    latest = sorted(files, key=lambda file: (file.scratch, -file.last))
    count = len(files)
    while count:
        rest = f" (and {plural(len(files) - count, 'other')})" if count < len(files) else ""
        yield [_grouped(f"files{rest}", latest[:count])]
        count = count * 4 // 5


def changes(files: Sequence[ChangedFile], age: Ages) -> Iterator[Offer]:
    """What changed in each file, as further lines under it."""
    for file in sorted(files, key=lambda file: -file.last)[:300]:
        worth = age(file.last) * (0.3 if file.scratch else 1)
        added: dict[str, None] = {}
        removed: dict[str, None] = {}
        for change in file.changes[-60:]:
            old, new = definitions(change.old), definitions(change.new)
            removed |= {name: None for name in old if name not in new and name not in added}
            added = {name: None for name in added if name in new or name not in old}
            added |= {name: None for name in new if name not in old and name not in removed}
            removed = {name: None for name in removed if name not in new}
        for label, names in (("added", added), ("removed", removed)):
            for count, share in ((5, 2.2), (30, 0.5)) if names else ():
                more = " and more" if len(names) > count else ""
                text = f"  {label} {', '.join(list(names)[-count:])}{more}"
                yield Offer(FILES, _place(file), text, share * worth, f"2 {label}")
        notes = [(row, note) for row in file.said[-8:] if width(note := gist(row.text[-600:], 160)) > 35]
        for rank, (row, note) in enumerate(reversed(notes)):
            text = f"  #{row.number} {excerpt(note.rstrip(':'), 170)}"
            yield Offer(FILES, _place(file), text, 1.3 * worth / (1 + 2 * rank), f"1 {row.number:09}")
        last = file.changes[-1]
        before = set(map(str.strip, last.old.splitlines()))
        lines = last.new[:4_000].splitlines()
        fresh = next((i for i, line in enumerate(lines) if len(line.strip()) > 3 and line.strip() not in before), None)
        if fresh is not None:
            share = 0.3 if added or removed or notes else 1.2
            yield Offer(FILES, _place(file), f"  last wrote {excerpt(lines[fresh], 120)}", share * worth, "5 wrote")
            if lines[fresh + 1 :]:
                code = quoted_start("\n".join(lines[fresh:]), 600)
                yield Offer(FILES, _place(file), f"  last wrote:\n{code}", 0.22 * worth, "5 wrote")


def commands(history: Sequence[Row], project: str) -> Iterator[Offer]:
    """Where the project is, and the commands that have worked to build and test it."""
    first = next((row for row in history if row.tool), None)
    if project and first:
        yield Offer(ARCHITECTURE, (0, 0, ""), f"- #{first.number} Paths are relative to {' '.join(project.split())}", 3)
    seen: dict[frozenset[str], set[str]] = defaultdict(set)
    for row in reversed(history[-3_000:]):
        if row.tool and row.tool.act is Act.RUN and row.tool.answered and len(row.text) < 200 and is_check(row.text):
            kinds = frozenset(purposes(row.text).keys() & {"test", "lint", "build"})
            if len(seen[kinds]) < 3 and command_of(row) not in seen[kinds] and not has_failed(row):
                seen[kinds].add(command_of(row))
                text = f"- #{row.number} To {' and '.join(sorted(kinds))}: {command_of(row, 200)}"
                yield Offer(ARCHITECTURE, (1, row.number, ""), text, 2 / len(seen[kinds]) ** 2.5)


def place_names(page: Page, names: Sequence[Name], files: Sequence[ChangedFile], known: str, limit: float) -> None:
    """Put each name that the `known` text lacks under the file, folder or command that it comes from."""
    changed = {file.path: Offer(FILES, _place(file), file.item) for file in files}
    homes: dict[str, Offer] = {}
    lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    placed = misses = 0
    for name in names[: MOST_NAMES * 3]:
        if name.text in known:
            continue
        key, label = name.path or name.row.id, "defines" if name.defined else "uses"
        if name.path.endswith("/"):
            label = "holds"
        elif not name.path:
            label = "with"
        listed = changed.get(key)
        home = homes.setdefault(key, listed if listed and page.has(listed) else _home(name))
        # `cart.total` says all that `total` does.
        line = [*(other for other in lines[key, label] if not name.text.endswith(f".{other}")), name.text]
        offer = Offer(home.section, home.place, f"  {label} {', '.join(line)}", line=f"3 {label}")
        room = page.has(home) or page.used + page.cost([home.text, offer.text]) <= limit
        if len(line) <= MOST_IN_A_LINE and room and page.put(home, limit) and page.put(offer, limit):
            lines[key, label] = line
            known += f" {name.text} {home.text if len(line) == 1 else ''}"
            placed += 1
        else:
            misses += len(line) <= MOST_IN_A_LINE
        if placed == MOST_NAMES or misses > GIVE_UP:
            break


def _home(name: Name) -> Offer:
    row = name.row
    if name.path:
        return Offer(ARCHITECTURE, (2, 0, name.path), f"- #{row.number} {name.path}")
    verb = "Searched for" if row.tool and row.tool.act is Act.SEARCH else "Ran"
    verb = verb if row.tool and row.tool.act in (Act.SEARCH, Act.RUN) else "Opened"
    return Offer(ARCHITECTURE, (3, row.number, ""), f"- #{row.number} {verb} {command_of(row, 60)}")


def _place(file: ChangedFile) -> tuple[int, int, str]:
    return 0, file.number, file.path


def _grouped(label: str, files: Sequence[ChangedFile]) -> Offer:
    names = (split_path(file.path)[1] + (f" ({file.verb})" if file.verb != "edited" else "") for file in files)
    return Offer(FILES, (1, files[0].number, label), f"- #{files[0].number} Changed {label}: {', '.join(names)}")
