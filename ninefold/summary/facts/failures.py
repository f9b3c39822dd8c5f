"""Commands that failed: the exact error, and whether a later run passed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, takewhile

from ninefold.conversation.rows import Act, Kind, Row
from ninefold.summary.facts import shell
from ninefold.summary.facts.files import split_path
from ninefold.summary.facts.prose import ends, excerpt, keywords
from ninefold.text import one_line

STILL_OPEN = 12  # For how many calls a failure that was never tried again counts as open, unless it is a check's.
_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# A pipe into `tail` hides the exit code, so these count as a failure by themselves.
_VERDICT = re.compile(
    r"(?m)^[ \t]{0,12}(?:--- FAIL|FAIL(?:ED)?\b|Traceback \(most|panic: |fatal: |error(?:\[\w+\]| TS\d+)?: "
    r"|npm (?:ERR!|error)|[\w.]{0,60}(?:Error|Exception): |\S{1,200}\.go:\d+:\d+: |\S{1,200}[:)] (?:- )?error\b"
    r"|(?:=+ |Tests?:? +)?[1-9]\d* failed|BUILD FAIL|make: \*\*\*)"
)
_DETAIL = re.compile(
    r"(?i)\w(?:error|exception): |^E {2,}\S|^(?:error|fatal|panic)\b.{12}|\.\w{1,4}[:(]\d+[:,]\d+\)?:"
    r"|^--- FAIL|^FAILED \S|\.\w{1,4}:\d+: .*(?:expected|want|got|should|fail|error)"
)
_TROUBLE = re.compile(
    r"(?i)error|fail|fatal|denied|not found|no such|cannot|unable|invalid|timed out|错误|失败|エラー|失敗"
)
_NOISE = re.compile(
    r"(?i)exit (?:code|status):? \d+|FAIL|\W*|</?[\w-]+>|"
    r"(?:Wall time|Shell cwd|Output|Chunk ID|Process (?:exited|running)).*"
)
_PLUMBING = re.compile(r"^cd \S+ *(?:&&|;) *| 2>&1| \| *(?:head|tail)[ \w-]*$")
_CHECKS = {
    "test": re.compile(r"(?:py|vi|unit|c|next)?tests?(?:[:_-].*)?|jest|mocha|rspec|tox|phpunit"),
    "lint": re.compile(r".*lint(?::.*)?|ruff|clippy|vet|flake8"),
    "build": re.compile(r"build(?::.*)?|compile|tsc|mypy|pyright|type-?check|xcodebuild"),
}


@dataclass
class Failure:
    row: Row  # The latest run that failed in this way.
    errors: list[str]  # Lines of its output, word for word.
    targets: dict[str, set[str]]  # What it ran, and on what.
    call: int  # How many calls came before it.
    replies: list[Row] = field(default_factory=list)  # What the agent said next.
    edited: list[str] = field(default_factory=list)  # The names of the files edited next.
    checked: bool = False  # A check has run since those edits, so later ones are about something else.
    passed: int = 0  # The row of the run that passed.
    runs_since: int = 0  # Other commands that have succeeded since.
    open: bool = False

    @property
    def item(self) -> str:
        state = "Still failing" if self.open else "Failed"
        state = "Failed, and not run again since the edits" if self.open and self.edited else state
        output = "".join(f"\n  output: {excerpt(line, 220)}" for line in self.errors)
        return f"- #{self.row.number} {state}: {command_of(self.row)}{output}"


def command_of(row: Row, limit: int = 110) -> str:
    """A command, without the `cd` before it and the plumbing after it."""
    text = _PLUMBING.sub("", row.text[:1_000])
    return f"`{one_line(text, limit).replace('`', chr(39))}`"


def purposes(command: str) -> dict[str, set[str]]:
    """What a command does (test, lint, build, or else its program), each with the arguments that narrow it."""
    found: dict[str, set[str]] = {}
    for step in shell.doing(command):
        words = [split_path(step[0])[1], *(word for word in step[1:] if not word.startswith("-") and ">" not in word)]
        heads = words[:4] if words[0] not in ("git", "gh", "mkdir", "rm", "mv", "cp") else []
        checks = ((name, i) for i, word in enumerate(heads) for name, cue in _CHECKS.items() if cue.fullmatch(word))
        name, index = next(checks, (" ".join(words[: 1 + (len(words) > 1 and words[1].isalpha())]), len(words)))
        found.setdefault(name, set()).update(word for word in words[index + 1 :] if word.strip("./"))
    return found


def checks_in(command: str) -> set[str]:
    """Which of test, lint and build a command does."""
    return _CHECKS.keys() & purposes(command).keys()


def has_failed(row: Row) -> bool:
    assert row.tool
    return row.tool.failed or bool(checks_in(row.text) and _VERDICT.search(_plain(row.tool.output)))


def output_lines(row: Row) -> list[str]:
    assert row.tool
    lines = (line.strip()[:400] for line in _plain(row.tool.output).splitlines())
    return [line for line in lines if not _NOISE.fullmatch(line)]


def failures(history: Sequence[Row]) -> list[Failure]:
    """Oldest first. Runs that fail one after another with the same error count once."""
    found: list[Failure] = []
    waiting: list[Failure] = []
    calls = 0
    for row in history:
        calls += bool(row.tool)
        for failure in waiting:
            if row.kind is Kind.REPLY and len(failure.replies) < 3 and calls - failure.call < STILL_OPEN:
                failure.replies.append(row)
            elif row.tool and not row.tool.failed and len(failure.edited) < 4 and not failure.checked:
                names = [split_path(change.path)[1] for change in row.tool.changes]
                failure.edited = list(dict.fromkeys(failure.edited + names))
                failure.checked = bool(failure.edited and row.tool.act is Act.RUN and checks_in(row.text))
        tool = row.tool
        if not tool or tool.act is not Act.RUN or not tool.answered or tool.refused or row.said:
            continue
        if not (ran := purposes(row.text)):
            continue
        retried = [failure for failure in waiting if _covers(ran, failure)]
        waiting = [failure for failure in waiting if not any(failure is other for other in retried)][-8:]
        if not has_failed(row):
            for failure in retried:
                failure.passed = row.number
            for failure in waiting:
                failure.runs_since += 1
        elif errors := _errors(row):
            if found and retried and found[-1] is retried[-1] and found[-1].errors == errors:
                found.pop()
            found.append(Failure(row, errors, ran, calls))
            waiting.append(found[-1])
        else:
            waiting += retried
    for failure in waiting:
        if checks_in(failure.row.text):
            failure.open = calls - failure.call < STILL_OPEN or not _outlived(failure, history)
        else:
            failure.open = calls - failure.call < STILL_OPEN and failure.runs_since < 3
    return found


def _covers(ran: dict[str, set[str]], failure: Failure) -> bool:
    """Whether a run tries again what had failed: all of it, or the part that the error names."""
    assert failure.row.tool
    told = failure.row.text + ends(failure.row.tool.output)
    checks = _CHECKS.keys() & failure.targets.keys()
    return any(
        not ran[name] or all(part in told for target in ran[name] for part in re.findall(r"\w+", target)[-2:])
        for name in ran.keys() & (checks or failure.targets.keys())
    )


def _outlived(failure: Failure, history: Sequence[Row]) -> bool:
    """Once a failure was worked on, a later check that passed, or one of the same kind, tells how things stand."""
    later = (row for row in reversed(history) if row.tool and row.tool.answered and row.tool.act is Act.RUN)
    checks = (row for row in takewhile(lambda row: row is not failure.row, later) if checks_in(row.text))
    kinds = checks_in(failure.row.text)
    return bool(failure.edited) and any(checks_in(row.text) & kinds or not has_failed(row) for row in checks)


def _errors(row: Row) -> list[str]:
    lines = list(dict.fromkeys(output_lines(row)))
    telling = [line for line in lines if _DETAIL.search(line)] or [line for line in lines if _TROUBLE.search(line)]
    # A second line is worth its room only if it tells of something else.
    words = keywords(telling[0]) if telling else set()
    other = (line for line in telling[1:20] if len(keywords(line) & words) < 0.6 * len(keywords(line)))
    return [*telling[:1], *islice(other, 1)] or lines[-1:]


def _plain(output: str) -> str:
    return _ESCAPE.sub("", ends(output, 12_000))
