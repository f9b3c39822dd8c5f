"""Reads the sections out of a model's reply, however it chose to lay them out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent

_SCRATCH = r"(?:analysis|thinking|think)"
# A tag in the middle of a line is only being talked about. An unclosed block takes the rest, so it is read once.
_SCRATCH_BLOCK = re.compile(rf"(?ims)^[ \t]*<({_SCRATCH})>(?:.*?(?<!`)(</\1>)|.*)")
_OPEN_SCRATCH = re.compile(rf"(?im)(?:^|(?<=[.:>]))[ \t]*<{_SCRATCH}>")
_SCRATCH_END = re.compile(rf"(?im)^[ \t]*</{_SCRATCH}>|</{_SCRATCH}>(?=[ \t]*(?:$|<summary>))")
_SCRATCH_HEADING = re.compile(rf"(?i)[#* ]*{_SCRATCH}[*: ]*")
_SUMMARY = re.compile(r"(?im)(?:^|(?<=[.:]))[ \t]*<summary>(?![^\n]{0,200}</summary>\s*\S)")
_SUMMARY_END = re.compile(r"(?i)(?<!`)</summary>")
_HEADING = re.compile(
    r"(?i) {0,3}(?:(?P<hashes>#{1,6}) *(?:[^\w\x00-\x7f]{1,4} )?|(?P<bullet>[-*] )(?=\*\*))?(?P<bold>[*_]{2}|<|\[)?"
    r"(?:section )?(?:(?P<number>\d)(?:[.):]| [-–—]| (?=\w)) *|[IVX]{1,4}\. )?"
    r"(?P<inner>[*_]{2})?(?P<title>[^:：*<>\]]{1,60})(?:[*>\]]* *[:：]\** *|[*>\]]+ *[-–—]? *|$)(?P<rest>.*)"
)
_FRAME = re.compile(r"(?i)[-=_*]{3,}|\**</?summary>\**")
_BOLD_AND_NUMBERED = 2  # The highest rank of a heading without hashes.
_SYNONYMS = {
    "goal": "task goal",
    "primary request and intent": "task goal",
    "key technical concepts": "architecture",
    "files changed": "file changes",
    "files and code sections": "file changes",
    "files modified": "file changes",
    "key decisions": "decisions",
    "errors and fixes": "problems solved",
    "user instructions": "all user instructions",
    "user messages": "all user instructions",
    "all user messages": "all user instructions",
    "current work": "current state",
    "outstanding tasks": "next steps",
    "pending tasks": "next steps",
}


@dataclass(frozen=True)
class _Heading:
    line: int
    title: str
    rank: int  # How sure its marks make us that it is one.
    rest: str  # What follows on its line.
    number: int = 0


def sections_of(reply: str, titles: Sequence[str], alone: str = "", finished: bool = True) -> dict[str, str]:
    """The text under each title that the reply has. `alone` is the title, if only one was asked for."""
    closing_tags = "|".join(f"</{title.replace(' ', '[ _-]')}>" for title in titles)
    lines = re.sub(rf"(?im)(?:{closing_tags})(?=[ \t]*$)", "", _summary(reply, finished)).split("\n")
    headings = _headings(lines, titles, bool(alone))
    if alone and all(heading.title != alone for heading in headings):
        headings = [_Heading(-1, alone, 0, ""), *(heading for heading in headings if heading.rank)]
    ends = [heading.line for heading in headings[1:]] + [len(lines)]
    texts: dict[str, str] = {}
    current: set[str] = set()  # A section that comes twice goes on, unless the model has started over.
    for heading, end in zip(headings, ends, strict=False):
        if heading.title == headings[0].title and len(current) > 1:
            current.clear()
        if heading.title and (text := _tidied([heading.rest, *lines[heading.line + 1 : end]])):
            goes_on = heading.title in current and texts[heading.title] not in text
            texts[heading.title] = f"{texts[heading.title]}\n{text}" if goes_on else text
            current.add(heading.title)
    return texts


def _summary(reply: str, finished: bool) -> str:
    """The reply without its analysis, and without what stands around the summary."""
    text = re.sub(r"\r\n?", "\n", reply)
    text = _SCRATCH_BLOCK.sub(lambda block: "\n" if block[2] or not finished else block[0], text)
    # An analysis may lack its opening tag.
    latest = max((opening.start() for opening in _SUMMARY.finditer(text)), default=len(text))
    text = text[max((end.end() for end in _SCRATCH_END.finditer(text) if end.end() <= latest), default=0) :]
    if opening := _SUMMARY.search(text):
        text = text[opening.end() :]
    elif unclosed := _OPEN_SCRATCH.search(text):
        # Unless headings set a summary apart, all the rest may be analysis.
        later = re.search(r"(?m)^#+ ", text[unclosed.end() :]) if finished else None
        text = text[: unclosed.start()] + (text[unclosed.end() + later.start() :] if later else "")
    # A summary of work on a web page may have these tags in it, in pairs.
    ends = list(_SUMMARY_END.finditer(text))
    alone = [end for end in ends if text[end.start() - 1 : end.start()] == "\n"]
    if alone or len(ends) > len(re.findall(r"(?i)(?<!`)<summary>", text)):
        text = text[: (alone or ends)[-1].start()]
    return re.sub(r"(?s)\A```\w*\n(.*?)(?:```)?\Z", r"\1", dedent(text).strip())


def _headings(lines: Sequence[str], titles: Sequence[str], alone: bool) -> list[_Heading]:
    named, reworded = _candidates(lines, titles)
    ranks = sorted((rank for title, rank in {(one.title, one.rank) for one in named} if title), reverse=True)
    shared = [rank for rank, following in pairwise(ranks) if rank == following]
    usual = next(iter(shared or ranks), 0)
    # A label or a subheading inside a section is marked more weakly than the headings are.
    named = [one for one in named if one.rank >= usual or not one.title or one.number == titles.index(one.title) + 1]
    if shared:
        missing = set(titles) - {one.title for one in named}
        reworded = [one for one in reworded if one.rank == usual and one.title in missing]
        # In bold type, a numbered step looks just like a heading, but it is out of turn.
        starts = [
            (titles.index(one.title), one.line) for one in {one.title: one for one in named}.values() if one.title
        ]
        reworded = [
            one
            for one in reworded
            if usual > _BOLD_AND_NUMBERED or all(n < titles.index(one.title) for n, line in starts if line < one.line)
        ]
    else:  # Translated headings are known by their numbers alone.
        least = max(usual, (_BOLD_AND_NUMBERED + 1) * alone, *(one.rank for one in reworded if one.number))
        reworded = [one for one in reworded if one.number and one.rank >= least]
    headings = sorted(named + reworded, key=lambda heading: heading.line)
    best = {heading.title: heading.rank for heading in sorted(headings, key=lambda heading: heading.rank)}
    return [heading for heading in headings if heading.rank == best[heading.title]]


def _candidates(lines: Sequence[str], titles: Sequence[str]) -> tuple[list[_Heading], list[_Heading]]:
    """The lines that bear a title, and the marked ones that only start with a title or have its number."""
    known = {_plain(title): title for title in titles}
    named, reworded, fenced = [], [], False
    for index, line in enumerate(lines):
        fenced ^= line.lstrip().startswith("```")
        found = _HEADING.fullmatch(line.rstrip())
        if not found or (fenced and not line.startswith("## ")):
            continue
        marked, number = found["hashes"] or found["bold"] or found["inner"], int(found["number"] or 0)
        rank = 9 - len(found["hashes"]) if found["hashes"] else bool(marked and not found["bullet"]) + bool(number)
        words = _plain(found["title"])
        numbered = titles[number - 1] if 0 < number <= len(titles) else ""
        if title := known.get(words):
            named.append(_Heading(index, title, rank, found["rest"], number))
        elif _SCRATCH_HEADING.fullmatch(line):
            named.append(_Heading(index, "", 9, ""))  # It only ends the section before it.
        elif marked and (title := next((known[key] for key in known if words.startswith(key)), numbered)):
            reworded.append(_Heading(index, title, rank, found["rest"], number))
    return named, reworded


def _plain(title: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*", "", title).lower()))
    return _SYNONYMS.get(words, words).removesuffix("s")


def _tidied(lines: Sequence[str]) -> str:
    """A heading inside a section could pass for another section."""
    kept, fenced = [], False
    for line in lines:
        fenced ^= line.lstrip().startswith("```")
        if fenced:
            kept.append(f" {line}" if line.startswith("## ") else line)
        elif not _FRAME.fullmatch(line.strip()):
            kept.append(re.sub(r"^#{1,6} +(.+)", r"**\1**", line.rstrip()))
    return re.sub(r"\A## ", " ## ", "\n".join(kept).strip())
