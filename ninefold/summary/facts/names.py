"""The names that the work is likely to need next, each with the file or folder that it comes from."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from ninefold.conversation.rows import Act, Kind, Row
from ninefold.summary.facts import shell
from ninefold.summary.facts.files import EXTENSIONS, is_temporary, relative, split_path
from ninefold.summary.facts.prose import ends, hits

MOST_TEXT = 1_500_000  # Characters read, from the end.
HALF_LIFE = 12  # Calls after which a mention counts half.
FAINTEST = 0.2  # A name that scores less was seen in passing, long ago.
_NAME = re.compile(r"(?<![\w\\])[A-Za-z_]\w{0,60}(?:[.-]\w{1,60}){0,6}", re.ASCII)
_CODE_LIKE = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]|^_[a-z]")
_FILE_NAME = re.compile(rf"\w\w\.(?:{EXTENSIONS})$")
_RANDOM = re.compile(r"[0-9a-f]{8}|(?:\d[A-Za-z]+){3}|\d{5}")
_DEFINITION = re.compile(
    r"\b(?:def|class|func|function|fn|fun|type|interface|struct|enum|trait|export const) (?:\([^()\n]{1,80}\) )?"
    r"(?!__)([A-Za-z_]\w{2,80})(?=[(<:\[]| [({=<]| (?:struct|interface|extends|implements|string|int)\b)"
)
_MATCH_IN_FILE = re.compile(r"([\w./@-]{1,200}\.[a-z]{1,5})[:-]\d+[:-]")
_FILE = re.compile(
    rf"(?<![\w./@:~…-])(?:[ab]/)?((?:/?[\w.@-]{{1,60}}/){{1,14}})([\w-][\w.-]{{0,80}}\.(?:{EXTENSIONS}))\b"
)
_DOCUMENT = (".md", ".mdx", ".rst", ".txt")
_CODE_IN_PROSE = re.compile(r"```[^`]*```|`[^`\n]+`")
_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.git)/")


class Use(Enum):
    """How a name was used, and how much that counts."""

    EDIT = 5.0
    INPUT = 2.5
    PROSE = 2.0
    READ = 1.0
    OUTPUT = 0.5


@dataclass(frozen=True)
class Name:
    text: str
    score: float
    number: int  # The row in which it was seen.
    path: str  # The file that holds it; for a file's own name, its folder.
    defined: bool = False
    edited: bool = False  # It stands in text that the agent wrote into that file.


def definitions(code: str) -> list[str]:
    return list(dict.fromkeys(_DEFINITION.findall(ends(code, 100_000))))


def ranked_names(history: Sequence[Row], project: str, focus: set[str]) -> list[Name]:
    """Best first. A name counts for more the more recently, the more often and the more actively it was used."""
    scores: dict[str, float] = defaultdict(float)
    homes: dict[str, tuple[float, Name]] = {}
    folders: dict[str, Name] = {}
    calls = read = 0
    for row in reversed(history):
        calls += bool(row.tool)
        for use, path, text in _passages(row, project):
            read += len(text)
            found = dict.fromkeys(_NAME.findall(text))
            # One name among hundreds in a long file says less than one among a few.
            weight = use.value / (1 + calls / HALF_LIFE) / (1 + len(found) / 400)
            defined = set(definitions(text)) if path else ()
            for folder, name in _FILE.findall(text) if use in (Use.INPUT, Use.OUTPUT) and "/" in text else ():
                folders.setdefault(
                    name, Name(name, 0, row.number, split_path(relative(folder + name, project))[0] or "./")
                )
            for name in found:
                if name in defined or (5 <= len(name) <= 60 and (_CODE_LIKE.search(name) or _FILE_NAME.search(name))):
                    scores[name] += weight
                    claim = weight * (40 if name in defined else 1)
                    if path and claim > homes.get(name, (0,))[0]:
                        homes[name] = claim, Name(name, 0, row.number, path, name in defined, use is Use.EDIT)
        if read > MOST_TEXT:
            break
    names = []
    for name, home in ({name: home for name, (_, home) in homes.items()} | folders).items():
        if name in scores and not (_RANDOM.search(name) or _FOREIGN.search(home.path) or is_temporary(home.path)):
            wanted = 4 if hits(focus, f"{name} {home.path}") else 1
            names.append(replace(home, score=scores[name] * wanted * (1.5 if home.defined or name in folders else 1)))
    names = [name for name in names if name.score >= FAINTEST]
    return sorted(names, key=lambda name: -name.score / (len(name.text) + 40))


def _passages(row: Row, project: str) -> Iterator[tuple[Use, str, str]]:
    """The texts in a row: how each was used, the file that it belongs to, and the text."""

    def of_file(use: Use, path: str, text: str) -> tuple[Use, str, str]:
        # Outside its code marks, a document holds product names and no identifiers.
        code = " ".join(_CODE_IN_PROSE.findall(text)) if path.endswith(_DOCUMENT) else text
        return use, relative(path, project), code

    tool = row.tool
    if tool is None or tool.act not in (Act.READ, Act.EDIT, Act.RUN, Act.SEARCH):
        if row.kind is not Kind.NOTE or row.said:
            yield Use.PROSE, "", ends(row.whole)
        return
    yield Use.INPUT, "", ends("\n".join([row.text, *tool.paths]), 2_000)
    for change in tool.changes if not tool.failed else ():
        yield of_file(Use.EDIT, change.path, ends(change.new, 60_000))
    output = ends(tool.output, 60_000)
    if tool.act is Act.EDIT or (tool.act is Act.READ and tool.failed):
        return
    if path := tool.path or (shell.printed_file(row.text) if tool.act is Act.RUN and not tool.failed else ""):
        yield of_file(Use.READ, path, output)
        return
    # A search of one file prints its lines without its name.
    searches = tool.act is Act.SEARCH or shell.searches(row.text)
    searched = {folder + name for folder, name in _FILE.findall(row.input[:2_000])} if searches else set()
    path = searched.pop() if len(searched) == 1 else ""
    by_file: dict[str, list[str]] = defaultdict(list)
    for line in output.split("\n"):
        if line.startswith("+++ b/"):
            path = line[6:]
        found = _MATCH_IN_FILE.match(line)
        by_file[found[1] if found else path].append(line)
    for path, lines in by_file.items():
        yield of_file(Use.OUTPUT, path, "\n".join(lines))
