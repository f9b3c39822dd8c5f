"""Offers the project's shape: its commands, its main files, and the names that belong to each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ninefold.conversation.rows import Act, Row
from ninefold.summary.changes import file_offer
from ninefold.summary.facts.failures import checks_in, command_of, has_failed
from ninefold.summary.facts.files import ChangedFile, is_temporary, relative
from ninefold.summary.facts.names import Name, definitions
from ninefold.summary.page import ARCHITECTURE, GIVE_UP, Ages, Offer, Page
from ninefold.text import one_line

MOST_NAMES = 260
MOST_IN_A_LINE = 40
MOST_ROWS = 3_000


def commands(history: Sequence[Row], project: str) -> Iterator[Offer]:
    """Where the project is, and the usual commands that have worked to build, lint and test it."""
    first = next((row for row in history if row.tool), None)
    if project and first:
        yield Offer(ARCHITECTURE, (0, 0, ""), f"- #{first.number} Paths are relative to {one_line(project, 400)}", 3)
    runs: dict[str, list[Row]] = defaultdict(list)
    for row in history[-MOST_ROWS:]:
        if row.tool and row.tool.act is Act.RUN and row.tool.answered and len(row.text) < 200 and checks_in(row.text):
            runs[command_of(row, 200)] += [] if has_failed(row) else [row]
    covered: set[str] = set()
    for command in sorted(runs, key=lambda command: -len(runs[command]) / len(command)):
        if runs[command] and (kinds := checks_in((row := runs[command][-1]).text)) - covered:
            covered |= kinds
            text = f"- #{row.number} To {' and '.join(sorted(kinds))}: {command}"
            yield Offer(ARCHITECTURE, (1, row.number, ""), text, 2)


def main_files(history: Sequence[Row], project: str, changed: Sequence[ChangedFile], age: Ages) -> Iterator[Offer]:
    """The files that were read and not changed, with what they define."""
    reads: dict[str, list[Row]] = defaultdict(list)
    for row in history[-MOST_ROWS:]:
        if row.tool and row.tool.path and row.tool.answered and not row.tool.failed:
            reads[relative(row.tool.path, project)].append(row)
    for path in [file.path for file in changed]:
        reads.pop(path, None)
    worth = {path: age(rows[-1].number) * min(len(rows), 4) ** 0.5 for path, rows in reads.items()}
    for path in sorted(worth, key=lambda path: -worth[path])[:15]:
        row = reads[path][-1]
        if row.tool and not is_temporary(path) and (names := definitions(row.tool.output)[:6]):
            text = f"- #{row.number} {path}: {', '.join(names)}"
            yield Offer(ARCHITECTURE, (2, 0, path), text, 0.7 * worth[path])


def place_names(page: Page, names: Sequence[Name], files: Sequence[ChangedFile], known: str, limit: float) -> None:
    """Put each name that the `known` text lacks under the file or folder that it comes from."""
    listed = {file.path: offer for file in files if page.has(offer := file_offer(file))}
    gone = {file.path for file in files if file.verb.endswith("deleted")}
    homes: dict[str, Offer] = {}
    lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    placed = misses = 0
    for name in names[: MOST_NAMES * 5]:
        key, label = name.path, _label(name)
        if name.text in known or key in gone or len(lines[key, label]) == MOST_IN_A_LINE:
            continue
        home = homes.setdefault(key, listed.get(key) or Offer(ARCHITECTURE, (2, 0, key), f"- #{name.number} {key}"))
        # `cart.total` says all that `total` does.
        line = [*(other for other in lines[key, label] if not name.text.endswith(f".{other}")), name.text]
        if label:
            offer = Offer(home.section, home.place, f"  {label} {', '.join(line)}", line=f"7 {label}")
        else:
            offer = home = Offer(home.section, home.place, f"{home.text}: {', '.join(line)}")
        room = page.has(home) or page.used + page.cost({home.text, offer.text}) <= limit
        if room and page.put(home, limit) and page.put(offer, limit):
            lines[key, label] = line
            known += f" {name.text} {home.text if len(line) == 1 else ''}"
            placed += 1
        else:
            misses += 1
        if placed == MOST_NAMES or misses > GIVE_UP:
            break


def _label(name: Name) -> str:
    """Empty for a file in its folder, which needs no line of its own."""
    if name.path.endswith("/"):
        return ""
    return "defines" if name.defined else "its edits use" if name.edited else "mentions"
