"""Codex has no tools for reading or searching, so this tells which shell commands only do that."""

import re
import shlex
from dataclasses import dataclass, field
from posixpath import basename, join, normpath

from ninefold.conversation.rows import Act

LONGEST = 2_000
_READERS = ("cat", "nl", "head", "tail", "sed")
_SEARCHERS = ("rg", "grep", "ls", "find", "fd", "tree")
_FILTERS = (*_READERS, "rg", "grep", "sort", "uniq", "wc", "cut")
_SILENT = ("echo", "printf", "pwd", "true")
_WRITING = re.compile(r"-delete|-exec\w*|-ok\w*|-x|-X|--exec\S*")
_PRINTED_LINES = re.compile(r"(\d{1,9})(?:,(?:\d+|\$))?p(?:; ?[\d,$]+p)*;?")
_QUIET = re.compile(r"2> ?(?:/dev/null|&1)")
_TOKEN = re.compile(r"""(?:[^\s'"\\;&|<>()]|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++|&&|\|\||[^ \t]""", re.DOTALL)
_LOOKS = re.compile(rf"\b(?:{'|'.join(_READERS + _SEARCHERS)})\b")


@dataclass
class Looked:
    act: Act = Act.RUN
    paths: list[str] = field(default_factory=list)  # The files that were read.
    line: int = 0  # Where a partial read began.
    verbatim: bool = False  # Whether the output is one passage of one file.


def command_text(command: object) -> str:
    """Older tools take a list of arguments, which is nearly always a shell and its script."""
    match command:
        case [_, "-lc" | "-c" | "-Command", str(script)] | str(script):
            return script
        case list():
            return shlex.join(map(str, command))
    return ""


def absolute(path: str, folder: str) -> str:
    return path if ":" in path[:3] or path.startswith("~") else normpath(join(folder, path))


def looked_at(command: str, folder: str) -> Looked:
    found = Looked()
    outputs, runs = 0, False
    for first, *filters in _pipelines(command):
        program = basename(first[0])
        if any(stage[0] not in _FILTERS or (stage[0] == "sed" and not _read(stage)) for stage in filters):
            runs = True
            continue
        if program == "cd" and len(first) == 2:
            folder = absolute(first[1], folder)
            continue
        outputs += 1
        if program in _READERS and (read := _read(first)) and read[0]:
            cuts = [_read(stage) for stage in filters]
            found.paths += [absolute(path, folder) for path in read[0]]
            found.line = max(read[1], *(cut[1] if cut else 1 for cut in cuts), 0)
            found.verbatim = all(cuts) and ";" not in " ".join(word for stage in (first, *filters) for word in stage)
        elif program in _SEARCHERS and not any(map(_WRITING.fullmatch, first)):
            found.act = Act.SEARCH
        elif program not in _SILENT:
            runs = True
    found.paths = list(dict.fromkeys(found.paths))
    if not runs and outputs == len(found.paths) == 1:
        return Looked(Act.READ, found.paths, found.line, found.verbatim)
    return Looked(Act.SEARCH if not runs and (found.paths or found.act is Act.SEARCH) else Act.RUN, found.paths)


def _pipelines(command: str) -> list[list[list[str]]]:
    """The words of each stage of each pipeline. Nothing if the command redirects, nests or substitutes."""
    if len(command) > LONGEST or not _LOOKS.search(command) or "$(" in command or "`" in command:
        return []
    pipelines: list[list[list[str]]] = [[[]]]
    for token in _TOKEN.findall(_QUIET.sub("", command)):
        if token in ("&&", "||", ";", "\n"):
            pipelines.append([[]])
        elif token == "|":
            pipelines[-1].append([])
        elif token in "<>()&'\"\\":
            return []
        else:
            pipelines[-1][-1].append(_unquoted(token))
    return [pipeline for pipeline in pipelines if all(pipeline)]


def _unquoted(word: str) -> str:
    return re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", lambda found: found[1] or found[2] or found[3] or "", word)


def _read(words: list[str]) -> tuple[list[str], int] | None:
    """The files that a program only prints, and the line at which it starts if it prints a part."""
    program, line = basename(words[0]), 0
    if program == "sed":
        script = _PRINTED_LINES.fullmatch(words[2]) if words[1:2] == ["-n"] and words[2:] else None
        if not script or any(word.startswith("-") for word in words[3:]):
            return None
        words, line = words[2:], int(script[1])
    elif program in ("head", "tail"):
        line = 1
    elif program not in _READERS:
        return None
    names = [word for word in words[1:] if word and word[0] not in "-+" and not word.isdecimal()]
    return None if any(mark in name for name in names for mark in "*?${") else (names, line)
