"""Colours prose, code and edits. The text itself is shown exactly as it is."""

import re
from collections.abc import Iterator
from functools import cache
from io import StringIO
from typing import Any

from tui.app.spans import Line, Span, wrapped

LARGEST_COLOURED = 40_000
_INLINE = re.compile(r"(`[^`\n]{1,200}`|\*\*[^*\n]{1,200}\*\*|(?<![\w&/])#\d+\b)")
_LEAD = re.compile(r" {0,40}(?:> ?|[-*] |\d+\. )?")
_NUMBERED = re.compile(r" *(\d+)[\t→]")
_TOKEN_INKS = {"Comment": "muted italic", "Keyword": "keyword", "String": "good", "Number": "warn"}
_TOKEN_INKS |= {"Function": "accent", "Class": "accent", "Tag": "accent", "Builtin": "code", "Decorator": "code"}


def lines_of(text: str) -> Iterator[str]:
    return (line.rstrip("\r\n") for line in StringIO(text, newline="\n"))


def plain(text: str, width: int, style: str = "") -> Iterator[Line]:
    for line in lines_of(text):
        yield from wrapped([(line, style)], width)


def prose_line(line: str, width: int) -> Iterator[Line]:
    if line.startswith("#") and line.lstrip("#").startswith(" "):
        return wrapped([(line, "bold accent")], width)
    lead = found[0] if (found := _LEAD.match(line)) else ""
    if ">" in lead:
        return wrapped([(lead, "muted"), (line[len(lead) :], "italic")], width, [(lead, "muted")])
    spans: list[Span] = [(lead, "muted")]
    for index, part in enumerate(_INLINE.split(line[len(lead) :], maxsplit=200)):
        spans.append((part, {"`": "code", "*": "bold", "#": "warn"}[part[0]] if index % 2 else ""))
    return wrapped(spans, width, [(" " * len(lead), "")])


def prose(text: str, width: int) -> Iterator[Line]:
    lines = lines_of(text)
    for line in lines:
        if not line.startswith("```"):
            yield from prose_line(line, width)
            continue
        yield from wrapped([(line, "muted")], width)
        block, closing = [], ""
        for inner in lines:
            if inner.startswith("```"):
                closing = inner
                break
            block.append(inner)
        yield from code("\n".join(block), line[3:].strip(), width)
        yield from plain(closing, width, "muted")


def code(text: str, language: str, width: int, margin: Span = ("", "")) -> Iterator[Line]:
    for spans in _coloured(text, language):
        yield from wrapped([margin, *spans], width, [(" " * len(margin[0]), "")])


def numbered_code(text: str, language: str, width: int) -> Iterator[Line]:
    """A file as a read shows it, with a number before each line."""
    if not _NUMBERED.match(text) or len(text) > LARGEST_COLOURED * 4:
        yield from code(text, language, width)
        return
    lines = [(_NUMBERED.match(line), line) for line in lines_of(text)]
    source = "\n".join(line[number.end() :] if number else line for number, line in lines)
    for (number, _), spans in zip(lines, _coloured(source, language, LARGEST_COLOURED * 4), strict=False):
        yield from wrapped([(f"{number[1] if number else '':>4}  ", "muted"), *spans], width, [(" " * 6, "")])


def edit(old: str, new: str, language: str, width: int) -> Iterator[Line]:
    from rapidfuzz.distance import Indel

    before, after = list(lines_of(old)), list(lines_of(new))
    if not before or len(before) + len(after) > 20_000:
        yield from code(old, "", width, ("- ", "bold bad"))
        yield from code(new, language, width, ("+ ", "bold good"))
        return
    left = right = 0
    for same in Indel.opcodes(before, after).as_matching_blocks():
        runs = [("- ", "bad", before[left : same.a]), ("+ ", "good", after[right : same.b])]
        left, right = same.a + same.size, same.b + same.size
        for mark, style, lines in (*runs, ("  ", "muted", before[same.a : left])):
            for line in lines:
                yield from wrapped([(mark, f"bold {style}"), (line, style)], width, [("  ", "")])


def _coloured(text: str, language: str, largest: int = LARGEST_COLOURED) -> Iterator[list[Span]]:
    # Lexers are regular expressions, and some are slow on a very long line.
    lexer = _lexer(language.lower()) if language and len(text) < largest else None
    if lexer is None or max(map(len, text.split("\n"))) > 1_000 or "\r" in text:
        yield from ([(line, "")] for line in lines_of(text))
        return
    spans: list[Span] = []
    for token, value in lexer.get_tokens(text):
        style = next((_TOKEN_INKS[name] for name in token if name in _TOKEN_INKS), "")
        *ended, rest = value.split("\n")
        for part in ended:
            yield [*spans, (part, style)]
            spans = []
        spans.append((rest, style))


@cache
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.lexers._mapping import LEXERS

    # Asking for a name that it does not know makes Pygments search every installed package.
    known = any(language in aliases for _, _, aliases, *_ in LEXERS.values())
    return get_lexer_by_name(language, stripnl=False) if known else None
