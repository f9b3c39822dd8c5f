"""Offers the files that changed, what changed in each, and the commits."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ninefold.conversation.rows import Change
from ninefold.summary.facts.commits import Commit
from ninefold.summary.facts.files import ChangedFile, split_path
from ninefold.summary.facts.gist import gist
from ninefold.summary.facts.names import definitions
from ninefold.summary.facts.prose import ends, excerpt, keywords
from ninefold.summary.page import FILES, Ages, Offer
from ninefold.text import one_line, plural, quote

MOST_FILES = 300
_ROUTINE = keywords("update edit fix add change file test write create first next read see issue apply start same")
_BOILERPLATE = re.compile(r"""\W*$|(?:import|package|use|using|#include|#!)\b|from \S+ import|\w* ?"[\w./-]+"$""")
_TITLE = re.compile(r'(?m)^(?:#{1,2} |/{2,3} | ?/?\* |"""\n?)(?!Copyright|SPDX)([^\W\d][^\n]{14,})')


def file_offer(file: ChangedFile) -> Offer:
    return Offer(FILES, (0, file.number, file.path), file.item)


def file_lists(files: Sequence[ChangedFile]) -> list[list[Offer]]:
    """The whole list in ever less space: by file, by folder and by name."""
    folders: dict[str, list[ChangedFile]] = defaultdict(list)
    for file in files:
        folders[split_path(file.path)[0]].append(file)
    by_folder = [_grouped(f"In {folder or './'}: ", group, True) for folder, group in folders.items()]
    return [[file_offer(file) for file in files], by_folder, latest_files(files, len(files))]


def latest_files(files: Sequence[ChangedFile], count: int) -> list[Offer]:
    latest = sorted(files, key=lambda file: (file.scratch, -file.last))[:count]
    rest = f"With {plural(len(files) - count, 'other')}: " if count < len(files) else ""
    return [_grouped(rest, latest, False)] if latest else []


def changes(files: Sequence[ChangedFile], age: Ages) -> Iterator[Offer]:
    """What changed in each file, as further lines under it."""
    for rank, file in enumerate(sorted(files, key=lambda file: -file.last)[:MOST_FILES]):
        worth = age(file.last) * (0.3 if file.scratch else 1)
        told = [*_reasons(file), *_symbols(file)]
        for line, text, share in [
            *told,
            *_content(file, 0.45 if told and rank > 1 else 1.5, 0.25 + 1.1 / (1 + rank) ** 2),
        ]:
            yield replace(file_offer(file), text=text, worth=share * worth, line=line)


def commit_list(made: Sequence[Commit], age: Ages) -> Iterator[Offer]:
    for commit in made:
        text = f"- #{commit.number} {commit.text}"
        yield Offer(FILES, (2, commit.number, commit.text), text, 2 * age(commit.number))


def _reasons(file: ChangedFile) -> Iterator[tuple[str, str, float]]:
    """What the agent said just before an edit, if that is more than "now let me update the file"."""
    routine = _ROUTINE | keywords(file.path)
    notes = [(row, note) for row in file.said[-8:] if len(keywords(note := gist(row.text, 170)) - routine) >= 4]
    for rank, (row, note) in enumerate(reversed(notes)):
        yield f"1 {row.number:09}", f"  #{row.number} {excerpt(note.rstrip(':'), 240)}", 1.3 / (1 + 2 * rank)


def _symbols(file: ChangedFile) -> Iterator[tuple[str, str, float]]:
    added: dict[str, None] = {}
    removed: dict[str, None] = {}
    for change in file.changes[-60:]:
        old, new = definitions(change.old), definitions(change.new)
        removed |= {name: None for name in old if name not in new and name not in added}
        added = {name: None for name in added if name in new or name not in old}
        added |= {name: None for name in new if name not in old and name not in removed}
        removed = {name: None for name in removed if name not in new}
    for label, names in (("added", list(added)), ("removed", list(removed))):
        for count, share in ((5, 2.2), (16, 0.5)) if names else ():
            more = f" and {len(names) - count} more" if len(names) > count + 2 else ""
            yield f"3 {label}", f"  {label} {', '.join(names[:count] if more else names)}{more}", share


def _content(file: ChangedFile, share: float, at_length: float) -> Iterator[tuple[str, str, float]]:
    """A new file's title, and the latest edit that did more than tidy imports."""
    if file.verb == "created" and (title := _TITLE.search(file.changes[0].new[:1_500])):
        yield "2", f"  about: {excerpt(title[1].rstrip(chr(34)), 140)}", 1.2
    edits = (_difference(change) for change in reversed(file.changes[-10:]) if change.verb == "edited")
    old, new = next((lines for lines in edits if any(lines)), ([], []))
    if not (old or new) or file.verb.endswith("deleted"):
        return
    if len(old) == len(new) == 1 and old[0][:110] != new[0][:110]:
        yield "8", f"  changed {excerpt(old[0], 120)} to {excerpt(new[0], 120)}", share
        return
    if len(line := max((new or old)[:3], key=len)) > 12:
        yield "8", f"  {'wrote' if new else 'took out'} {excerpt(line, 120)}", share
    if len(old) + len(new) > 1:
        shown = [
            f"{mark} {one_line(line, 140)}" if index < most else "…"
            for mark, lines, most in (("-", old, 3), ("+", new, 7))
            for index, line in enumerate(lines[: most + 1])
        ]
        yield "8", "  latest edit:\n" + quote("\n".join(shown)), at_length


def _difference(change: Change) -> tuple[list[str], list[str]]:
    old, new = ([line.strip() for line in ends(text).splitlines()] for text in (change.old, change.new))
    same = set(old) & set(new)
    old, new = ([line for line in side if line not in same and not _BOILERPLATE.match(line)] for side in (old, new))
    return old, new


def _grouped(label: str, files: Sequence[ChangedFile], verbs: bool) -> Offer:
    names = (
        split_path(file.path)[1] + f" ({file.verb})" * (file.verb != "edited" if verbs else "deleted" in file.verb)
        for file in files
    )
    return Offer(FILES, (1, files[0].number, label), f"- #{files[0].number} {label}{', '.join(names)}")
