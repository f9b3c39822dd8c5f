"""Reads enough of a shell command to tell what it was for. Nothing is run."""

import posixpath
import re
from functools import lru_cache

from ninefold.conversation.rows import Change

LONGEST_COMMAND = 4_000
_HEREDOC = re.compile(r"(?s)<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)")
_TOKEN = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s;&|"']|(?<=>)&)+|&&|\|\||[;|&\n]""")
_PREFIXES = re.compile(r"\w+=.*|sudo|time|timeout|env|\d+[sm]?|npx|bunx|exec|do|then|[({]")
_LOOKS = re.compile(
    r"cat|head|tail|less|nl|sed|awk|grep|egrep|rg|ag|find|fd|ls|tree|wc|echo|printf|pwd|which|type|stat|file|diff|jq"
    r"|sort|cut|test|\[|cd|sleep|true|ps|pgrep|lsof|du|for|while|done|if|fi|export|source|#.*|Get-\w+|Select-String"
)
_GIT_LOOKS = (
    "status",
    "diff",
    "log",
    "show",
    "grep",
    "blame",
    "ls-files",
    "ls-tree",
    "branch",
    "rev-parse",
    "cat-file",
)
_PRINTERS = ("cat", "head", "tail", "nl", "sed", "bat", "Get-Content")
_PLAIN_PATH = re.compile(r"[^-$*?{}`<>()~][^$*?{}`<>()\n]*")

Step = tuple[str, ...]


@lru_cache(maxsize=50_000)
def steps(command: str) -> tuple[Step, ...]:
    """The words of each command in a list. What its output is piped into is left out."""
    found: list[list[str]] = [[]]
    piped = False
    for token in _TOKEN.findall(_HEREDOC.sub(r"\2", command[:LONGEST_COMMAND]).replace("\\\n", " ")):
        if token in ("&&", "||", ";", "&", "\n", "|"):
            piped = token == "|"
            found.append([])
        elif not piped and (found[-1] or not _PREFIXES.fullmatch(token)):
            found[-1].append(token.strip("'\""))
    return tuple(tuple(words) for words in found if words)


def doing(command: str) -> list[Step]:
    """The steps that do more than look around."""
    return [
        step
        for step in steps(command)
        if not _LOOKS.fullmatch(step[0]) and not (step[0] == "git" and any(word in _GIT_LOOKS for word in step[1:4]))
    ]


def searches(command: str) -> bool:
    """Whether a command looks for text in files and does nothing else."""
    return not doing(command) and any({"grep", "egrep", "rg", "ag"} & set(step[:2]) for step in steps(command))


def printed_file(command: str) -> str:
    """The file that a command shows, if showing one file is all that it does."""
    shown = [step for step in steps(command) if step[0] not in ("cd", "echo")]
    paths = {step[-1] if step[0] in _PRINTERS and not {">", ">>", "-i"} & set(step) else "" for step in shown}
    path = paths.pop() if len(paths) == 1 else ""
    return path if _PLAIN_PATH.fullmatch(path) and "." in path else ""


def file_changes(command: str) -> list[Change]:
    """What plain `rm`, `mv`, `sed -i` and `cat >` did. A moved file's `old` is where it was."""
    changes: list[Change] = []
    folder = ""
    for step in steps(command):
        program, *rest = step[1:] if step[0] == "git" and len(step) > 1 else step
        names = [word for word in rest if not word.startswith("-") and ">" not in word and word != "/dev/null"]
        paths = [posixpath.normpath(posixpath.join(folder, name)) for name in names if name]
        if program == "cd" and paths:
            folder = paths[0]
        elif program == "rm" and not {"--cached", "-n", "--dry-run"} & set(rest):
            changes += [Change(path, "deleted") for path in paths]
        elif program == "mv" and len(paths) > 1:
            into = len(paths) > 2 or names[-1].endswith(("/", ".")) or ("." in names[0] and "." not in names[-1])
            for path in filter(_PLAIN_PATH.fullmatch, paths[:-1]):
                changes.append(Change(f"{paths[-1]}/{posixpath.basename(path)}" if into else paths[-1], "moved", path))
        elif program == "sed" and any(word.startswith("-i") for word in rest) and len(paths) > 1:
            changes.append(Change(paths[-1], "edited"))
        elif program == "cat" and rest[:1] in ([">"], [">>"]) and paths:
            changes.append(Change(paths[0], "created" if rest[0] == ">" else "edited"))
    return [change for change in changes if _PLAIN_PATH.fullmatch(change.path)]
