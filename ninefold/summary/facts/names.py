"""The names that the work is likely to need next, each with the file or command that it comes from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ninefold.conversation.rows import Act, Kind, Row
from ninefold.summary.facts import shell
from ninefold.summary.facts.files import relative, split_path
from ninefold.summary.facts.prose import ends

MOST_TEXT = 1_500_000  # Characters read, from the end.
HALF_LIFE = 8  # Calls after which a mention counts half.
_WEIGHTS = {"edit": 5.0, "input": 2.0, "prose": 2.0, "read": 1.0, "output": 0.6}
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(?:[.-][A-Za-z0-9_]+)*")
_CODE_LIKE = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]|\w\w\.[a-z]{1,4}$|^_[a-z]|^[a-z]+\.[A-Z][a-z]")
_RANDOM = re.compile(r"[0-9a-f]{8}|(?:\d[A-Za-z]+){3}|\d{4}")
_DEFINITION = re.compile(
    r"\b(?:def|class|func|function|fn|type|interface|struct|enum|trait|export const)\s+(?:\([^()\n]{1,80}\) )?"
    r"([A-Za-z_]\w{2,})(?=[(<:\[]| [({=<]| (?:struct|interface|extends|implements|string|int)\b)"
)
_MATCH_IN_FILE = re.compile(r"([\w./@-]{1,200}\.[a-z]{1,5})[:-]\d+[:-]")
_FILE = re.compile(r"(?<![\w./@:-])((?:/?[\w.@-]{1,60}/){1,14})([\w-][\w.-]{0,80}\.[a-z]{1,4})\b")


@dataclass(frozen=True)
class Name:
    text: str
    score: float
    row: Row  # Where it was seen.
    path: str = ""  # The file that holds it; for a file's own name, its folder. Empty if a command showed it.
    defined: bool = False


def definitions(code: str) -> list[str]:
    return list(dict.fromkeys(_DEFINITION.findall(ends(code, 100_000))))


def ranked_names(history: Sequence[Row], project: str, focus: set[str]) -> list[Name]:
    """Best first. A name counts for more the more recently, the more often and the more actively it was used."""
    scores: dict[str, float] = defaultdict(float)
    homes: dict[str, tuple[float, Row, str, bool]] = {}
    folders: dict[str, tuple[Row, str]] = {}
    calls = read = 0
    for row in reversed(history):
        calls += bool(row.tool)
        recency = 1 / (1 + calls / HALF_LIFE)
        for source, path, text in _passages(row, project):
            read += len(text)
            counts = Counter(_NAME.findall(text))
            # One name among hundreds in a long file says less than one among a few.
            weight = _WEIGHTS[source] * recency / (1 + len(counts) / 400)
            defined = definitions(text) if path else ()
            for folder, name in _FILE.findall(text) if source != "read" and "/" in text else ():
                folders.setdefault(name, (row, split_path(relative(folder + name, project))[0]))
            for name, count in counts.items():
                if name in defined or (5 <= len(name) <= 60 and _CODE_LIKE.search(name)):
                    scores[name] += weight * min(count, 6) ** 0.25 * (1.2 if name in defined else 1)
                    claim = weight * (10 if path else 1) * (4 if name in defined else 1)
                    if source != "prose" and claim > homes.get(name, (0,))[0]:
                        homes[name] = (claim, row, path, name in defined)
        if read > MOST_TEXT:
            break
    names = []
    for name, (_, row, path, is_defined) in homes.items():
        if not _RANDOM.search(name):
            row, path = folders.get(name, (row, path))
            wanted = 4 if any(word in f"{name} {path}".lower() for word in focus) else 1
            names.append(Name(name, scores[name] * wanted * (1 if path else 0.4), row, path, is_defined))
    return sorted(names, key=lambda name: -name.score / (len(name.text) + 4))


def _passages(row: Row, project: str) -> Iterator[tuple[str, str, str]]:
    """The texts in a row: how each was used, the file that it belongs to, and the text."""
    tool = row.tool
    if tool is None or tool.act not in (Act.READ, Act.EDIT, Act.RUN, Act.SEARCH):
        if row.kind is not Kind.NOTE or row.said:
            yield "prose", "", ends(row.whole)
        return
    yield "input", "", ends(row.text if tool.paths else row.input, 2_000)
    for change in tool.changes if not tool.failed else ():
        yield "edit", relative(change.path, project), ends(change.new, 60_000)
    output = ends(tool.output, 60_000)
    if tool.act is Act.EDIT or (tool.act is Act.READ and tool.failed):
        return
    if path := tool.path or (shell.printed_file(row.text) if tool.act is Act.RUN and not tool.failed else ""):
        yield "read", relative(path, project), output
        return
    by_file: dict[str, list[str]] = defaultdict(list)
    path = ""
    for line in output.split("\n"):
        if line.startswith("+++ b/"):
            path = line[6:]
        found = _MATCH_IN_FILE.match(line)
        by_file[found[1] if found else path].append(line)
    for path, lines in by_file.items():
        yield "output", relative(path, project), "\n".join(lines)
