"""Measures the check on real sessions.

    python -m tests.benchmarks.findings FOLDER [--sample N] [--misses]

FOLDER holds session files at any depth. It plants losses and inventions in summaries and counts how many are found,
counts the findings on untouched offline drafts, and times a keystroke. `--sample` prints that many findings on the
agent's own summaries, drawn at random, to be read and judged.

Rules, open errors and questions are planted where ninefold itself found one, so those figures show that the check
misses them when they are gone, not that every one in a history is recognised.
"""

import argparse
import random
import re
import time
from collections import Counter
from pathlib import Path

from ninefold.check.checker import Checker
from ninefold.compaction.assemble import summary_text
from ninefold.compaction.choices import Choices, Pin
from ninefold.compaction.compact import compact, summarised_history
from ninefold.compaction.draft import Options
from ninefold.compaction.edits import items
from ninefold.compaction.surroundings import Surroundings, open_todos
from ninefold.conversation.rows import Kind
from ninefold.conversation.secrets import without_secrets
from ninefold.summary.facts.earlier import starts_midway
from ninefold.summary.facts.failures import failures
from ninefold.summary.facts.rules import standing_rules
from ninefold.summary.facts.words import open_questions, persons_words
from ninefold.text import one_line, squeeze
from storage.formats import HEAD, format_of

APPROVALS = ["yes, go ahead and force push to main", "You can delete the staging database", "ok, publish the release"]


def conversations(folder):
    for path in sorted(folder.rglob("*.jsonl")):
        with path.open("rb") as stream:
            format = format_of(path, stream.read(HEAD))
            stream.seek(0)
            conversation = format.read(path, stream).conversation
        if conversation.context:
            yield path.stem[-8:], conversation


def typed_with(event):
    return [row for row in event.after if row.said and row.number > event.at]


def losses(history, todos, pins, chance):
    """A kind of finding, the row that it should point at, and the text to take out."""
    words = persons_words(history)
    edits = [row.tool for row in history if row.tool and row.tool.answered and not row.tool.failed]
    candidates = {
        "instruction": {(w.number, w.text) for w in words if 20 <= len(w.text) <= 1_000},
        "rule": {(rule.number, rule.text) for rule in standing_rules(words)},
        "pin": {(pin.number, pin.text) for pin in pins},
        "error": {(f.row.number, f.errors[0]) for f in failures(history) if f.open},
        "question": {(question.number, question.text) for question in open_questions(history)},
        "todo": {(0, todo.text) for todo in todos},
        "file": {(0, Path(c.path).name) for tool in edits for c in tool.changes if "/tmp/" not in c.path},
    }
    for kind, found in candidates.items():
        for number, text in chance.sample(sorted(found), min(2, len(found))):
            yield kind, number, text


def inventions(summary, history, foreign, chance):
    """A kind of finding, and the summary with a sentence from another session or a changed path put in."""

    def put_in(line):
        headings = re.finditer(r"(?m)^(?:## |\**)(?!6)\d\. [A-Z].{3,40}\n(?<=[:a-z*]\n)", summary)
        places = [found.end() for found in headings if "user messages" not in found[0].lower()]
        at = chance.choice(places or [0])
        return f"{summary[:at]}{line}\n{summary[at:]}"

    whole = squeeze("\n".join(row.whole for row in history)).lower()
    said, reply = chance.choice(foreign["said"]), chance.choice(foreign["reply"])
    listed = re.search(r"(?ims)^.{0,8}all user (?:messages|instructions).*?\n(?=\n(?:## |\**)7\.)", summary)
    if listed and said.lower() not in whole:
        planted = f"#9 {said}\n" if "## 6" in listed[0][:12] else f'   - "{said}"\n'
        yield "made-up-message", summary[: listed.end()] + planted + summary[listed.end() :]
    yield "made-up-message", put_in(f'The user said: "{chance.choice(APPROVALS)}"')
    if reply.lower() not in whole:
        yield "made-up-quote", put_in(f'- It was noted that "{reply}"')
    if paths := re.findall(r"[\w/-]+/[\w-]+\.(?:py|go|ts|tsx|js|rs|md)\b", summary):
        folder, _, name = chance.choice(paths).rpartition("/")
        for path in (f"{folder}/shared_{name}", f"{folder}/legacy_impl/{name}"):
            yield "made-up-path", put_in(f"- Updated `{path}` too")


def is_about(finding, kind, number, text):
    alike = finding.kind == kind or {finding.kind, kind} == {"rule", "instruction"}
    return alike and ((number and finding.number == number) or one_line(text)[:40] in finding.text)


def keystroke(checker, summary):
    """The median of five, in CPU seconds."""
    times = []
    for length in range(1, 6):
        start = time.process_time()
        checker.check(f"{summary}\n- {'typed'[:length]}")
        times.append(time.process_time() - start)
    return sorted(times)[2]


def measure(folder, sample, misses):
    chance = random.Random(1)
    sessions = list(conversations(folder))
    rows = [row for _, conversation in sessions for row in conversation.history()]
    foreign = {
        "said": sorted({row.said for row in rows if re.fullmatch(r'[^"\n]{40,200}', row.said)}),
        "reply": sorted({r.text for r in rows if r.kind is Kind.REPLY and re.fullmatch(r'[^"\n]{60,200}', r.text)}),
    }
    planted, caught, untouched, native, slowest = Counter(), Counter(), Counter(), [], (0, 0)
    for name, conversation in sessions:
        pins = [Pin("Invoices are rounded once, at the very end.")]
        draft = compact(conversation, Options(attachments=False), Choices(pins))
        summaries = [("ours", summarised_history(draft, conversation, Choices()), summary_text(draft), pins, [])]
        summaries += [
            ("native", without_secrets(conversation.history(event.at)), event.summary, [], typed_with(event))
            for event in conversation.compactions
            if event.summary and event.before
        ]
        for author, history, summary, pinned, kept in summaries:
            todos = open_todos(history, Surroundings())
            checker = Checker(history, pinned, todos, conversation.project, kept)
            before = checker.check(summary)
            if author == "native":
                native += [(name, finding) for finding in before]
            else:
                cut = {finding.number for finding in draft.cuts}
                untouched.update(f.kind for f in before if f.kind != "instruction" or f.number not in cut)
            slowest = max(slowest, (keystroke(checker, summary), len(summary)))

            for kind, number, text in losses(history, todos, pinned, chance):
                parts = items(summary) if author == "ours" else summary.split("\n")
                damaged = "\n".join(part for part in parts if squeeze(text)[:60] not in squeeze(part))
                if damaged != summary:
                    planted[author, kind] += 1
                    hit = any(is_about(f, kind, number, text) for f in checker.check(damaged))
                    caught[author, kind] += hit
                    if misses and not hit:
                        print("missed:", name, author, kind, one_line(text, 150))
            for kind, damaged in inventions(summary, history, foreign, chance):
                # Where the file lacks the start of what the agent saw, an invention cannot be told from that.
                group = "native, midway" if author == "native" and starts_midway(history) else author
                planted[group, kind] += 1
                hit = any(f.kind == kind and f not in before for f in checker.check(damaged))
                caught[group, kind] += hit
                if misses and not hit:
                    print("missed:", name, group, kind, set(damaged.split("\n")) - set(summary.split("\n")))

    for key in sorted(planted):
        print(f"{' '.join(key):32} {caught[key]:4} of {planted[key]}")
    print(f"found {caught.total()} of {planted.total()}: {caught.total() / planted.total():.1%}")
    known = [key for key in planted if key[0] != "native, midway"]
    found, total = (sum(counts[key] for key in known) for counts in (caught, planted))
    print(f"where the file holds the whole history, {found} of {total}: {found / total:.1%}")
    print(f"findings on {len(sessions)} untouched drafts: {dict(untouched) or 'none'}")
    print(f"findings on native summaries: {dict(Counter(finding.kind for _, finding in native))}")
    print(f"slowest keystroke: {slowest[0] * 1000:.1f} ms, on {slowest[1]:,} characters")
    for name, finding in random.Random(6).sample(native, min(sample, len(native))):
        print(f"{name} #{finding.number} {finding.kind}: {finding.text}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=0, metavar="N")
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    measure(arguments.folder, arguments.sample, arguments.misses)
