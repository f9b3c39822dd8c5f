"""The commits and pull requests that the session made, as git and its host confirmed them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ninefold.conversation.rows import Act, Row
from ninefold.summary.facts.prose import ends, excerpt

_COMMIT = re.compile(r"(?m)^\[([\w./+-]{1,100}) (?:\(root-commit\) )?([0-9a-f]{7,12})\] (.+)")
_OPENS_REQUEST = re.compile(r"\b[pm]r create\b")
_REQUEST = re.compile(r"(?m)^https://[\w./-]{1,200}/(?:pull|merge_requests)/\d+$")


@dataclass(frozen=True)
class Commit:
    number: int
    text: str


def commits(history: Sequence[Row]) -> list[Commit]:
    found = []
    for row in history:
        if row.tool and row.tool.act is Act.RUN:
            output = ends(row.tool.output)
            for branch, id, subject in _COMMIT.findall(output) if "commit" in row.text else ():
                verb = "Amended the last commit to" if "--amend" in row.text else "Committed"
                found.append(Commit(row.number, f"{verb} {id} on {branch}: {excerpt(subject, 120)}"))
            if _OPENS_REQUEST.search(row.text) and not row.tool.failed and (address := _REQUEST.search(output)):
                found.append(Commit(row.number, f"Opened {address[0]}"))
    return found
