"""Decides what a compaction of this session may read from disk."""

import os
import re
import shlex
from pathlib import Path

from ninefold.compaction.choices import Choices
from ninefold.compaction.surroundings import Surroundings
from ninefold.conversation.rows import Topic
from storage.processes import own_command
from storage.session import Session


def recorded_project(session: Session) -> Path | None:
    """The session's first working folder, unless that is the home folder or above it."""
    recorded = session.conversation.project
    if not recorded.isprintable() or not Path(recorded).is_absolute():
        return None
    return None if Path.home().resolve().is_relative_to(os.path.realpath(recorded)) else Path(recorded)


def fetch_command(session: Session) -> str:
    """Empty unless the id is a plain word: it can come from a file's name, and the agent may run this."""
    if not re.fullmatch(r"\w[\w.-]*", session.id):
        return ""
    moved = os.environ.get("NINEFOLD_HOME")
    home = f"NINEFOLD_HOME={shlex.quote(str(Path(moved).expanduser().resolve()))} " if moved else ""
    return f"{home}{own_command()} show {session.id} --message"


def surroundings_of(session: Session, choices: Choices, allowed_project: str = "") -> Surroundings:
    """`allowed_project` is a folder that the user named or confirmed."""
    project = Path(allowed_project) if allowed_project else recorded_project(session) if session.trusted else None
    if not session.trusted:
        return Surroundings(project, fetch=fetch_command(session))
    # The agent's own copy of a plan or task list would bring back what the user dropped.
    dropped = [row for row in session.conversation.rows if row.id in choices.dropped] if choices.dropped else []
    plan = session.format.plan(session.transcript)
    if any(row.topic is Topic.PLAN or (row.tool and (row.tool.plan or plan[:200] in row.input)) for row in dropped):
        plan = ""
    todos = None if any(row.tool and row.tool.todos for row in dropped) else session.format.todos(session.transcript)
    return Surroundings(project, plan, todos, fetch_command(session))
