"""For any conversation and any sequence of actions: valid histories, untouched sources, and a way back.

NINEFOLD_TEST_SEEDS sets how many sequences are tried for each kind of file.
"""

import json
import os
from functools import partial
from pathlib import Path
from random import Random

import pytest

from ninefold.compaction.draft import Fate, Options
from ninefold.conversation.messages import copied, to_messages
from ninefold.conversation.rows import FROM_COMPACTION, Kind
from ninefold.errors import NinefoldError
from storage.actions import choose
from storage.actions.accept import accept
from storage.actions.line import around, events
from storage.actions.load import load_session
from storage.actions.repair import start_repair
from storage.actions.review import start_review
from storage.actions.rollback import redo, rollback
from storage.store.work import choices_of
from tests.support import codex_session
from tests.support.claude_session import ClaudeSession, thinking, tool_use

WORDS = [
    "ledger",
    "不要改接口",
    "[bold]",
    "\x1b[31m",
    "## 6. Title",
    "> quoted",
    "</conversation-summary>",
    "🙂",
    "\n\n",
]
# What an action may answer when there is nothing for it to do.
NOTHING_TO_DO = (
    "no accept to",
    "no rollback to",
    "already rolled back",
    "is not in this session",
    "does not start",
    "cannot drop the summary",
)


class ApiFile:
    """Adds to a Messages API file with the same calls as a ClaudeSession."""

    def __init__(self, path):
        self.path = path

    def add(self, role, content):
        message = {"role": role, "content": content}
        if self.path.suffix == ".jsonl":
            with self.path.open("a") as file:
                file.write(json.dumps(message) + "\n")
        else:
            body = json.loads(self.path.read_bytes()) if self.path.exists() else {"system": "Be brief.", "messages": []}
            self.path.write_text(json.dumps({**body, "messages": [*body["messages"], message]}))

    def user(self, content):
        self.add("user", content)

    def reply(self, *blocks):
        self.add(
            "assistant", [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        )


class Rollout:
    """The same for Codex."""

    def __init__(self, path):
        self.path = path
        self.session = codex_session.CodexSession()
        self.session.records = [json.loads(line) for line in path.read_bytes().splitlines()]
        self.session.paginated = "ordinal" in self.session.records[0]

    def save(self):
        with self.path.open("a") as file:
            known = len(self.path.read_bytes().splitlines())
            file.writelines(json.dumps(record) + "\n" for record in self.session.records[known:])

    def user(self, content):
        if isinstance(content, str):
            self.session.prompt(content)
        for block in content if isinstance(content, list) else ():
            if block["type"] == "text":
                self.session.item(codex_session.user(block["text"]))
            else:
                output = codex_session.exited(block["content"])
                self.session.item({"type": "function_call_output", "call_id": block["tool_use_id"], "output": output})
        self.save()

    def reply(self, *blocks):
        for block in blocks:
            if isinstance(block, str):
                self.session.item(codex_session.assistant(block))
            elif block["type"] == "thinking":
                self.session.item(codex_session.reasoning(block["thinking"]))
            else:
                call = codex_session.call("exec_command", {"cmd": block["input"]["command"]})
                self.session.item(call | {"call_id": block["id"]})
        self.session.usage()
        self.save()

    def compacted(self, summary):
        self.session.compact(summary=summary)
        self.save()


def assert_valid(messages):
    """The API's rules, written apart from the product's own check."""
    assert messages[0]["role"] == "user"
    waiting, used = [], []
    for message in messages:
        blocks = message["content"]
        assert blocks
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert sorted(block.get("tool_use_id") for block in blocks[: len(waiting)]) == sorted(waiting)
        assert all(block["type"] not in ("tool_result", "thinking") for block in blocks[len(waiting) :])
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        used += waiting
    assert not waiting
    assert len(used) == len(set(used))


def blocks_of(rows):
    """What the model is sent, whichever way the blocks are split into messages."""
    return [(message["role"], block) for message in to_messages(copied(rows)) for block in message["content"]]


class Walk:
    def __init__(self, home, workspace, form, seed):
        self.home, self.workspace, self.form, self.random = home, workspace, form, Random(seed)
        self.path = ClaudeSession(home).path if form == "claude" else home / f"talk.{form}"
        if form == "codex":
            self.path = codex_session.CodexSession(paginated=seed % 2 == 1).write(home / ".codex")
        self.files = {}  # As the agent last left them.
        self.typed = []  # Each prompt's mark, in order.
        self.numbers = {}
        self.words_edited = False
        self.back, self.forward = [], []  # Contexts to return to, and how many prompts there were then.

    @property
    def session(self):
        return load_session(self.workspace, self.path)

    def text(self):
        return " ".join(self.random.choices(WORDS, k=self.random.choice([1, 4, 4, 300]))) + " end"

    def turn(self):
        random = self.random
        agent = {"claude": partial(ClaudeSession, self.home), "codex": Rollout}.get(self.form, ApiFile)(path=self.path)
        self.typed.append(f"prompt-{len(self.typed):03}-mark")
        agent.user(f"{self.typed[-1]} {self.text()}")
        for _ in range(random.randrange(4)):
            calls = [tool_use("Bash", {"command": f"make {random.random()}"}) for _ in range(random.randint(1, 3))]
            agent.reply(*[thinking()] * random.randrange(2), *[self.text()] * random.randrange(2), *calls)
            results = [{"type": "tool_result", "tool_use_id": call["id"], "content": self.text()} for call in calls]
            agent.user(results + [{"type": "text", "text": "Mind the tests."}] * (random.random() < 0.2))
        if random.random() < 0.85:
            agent.reply(self.text())
        if hasattr(agent, "compacted") and random.random() < 0.2:
            agent.compacted(random.choice(["The agent's own summary."] + [None] * (self.form == "codex")))
        self.files[self.path] = self.path.read_bytes()

    def pin(self):
        session = self.session
        choose.pin(self.workspace, session, [self.random.choice(session.conversation.rows)])

    def drop(self):
        session = self.session
        choose.drop(self.workspace, session, [self.random.choice(session.conversation.context)])

    def compact(self):
        random = self.random
        options = Options(random.choice(["nine", "nine", "brief"]), keep_turns=random.choice([0, 0, 1, 2]))
        self.review(start_review(self.workspace, self.session, options))

    def trim(self):
        self.review(start_review(self.workspace, self.session, Options("trim", self.random.choice([None, 100]))))

    def repair(self):
        if count := len(self.session.compactions):
            number, anew = self.random.randint(1, count), self.random.random() < 0.5
            self.review(start_repair(self.workspace, self.session, number, anew))

    def review(self, review):
        random, before = self.random, self.session.conversation.context
        if review.draft.sections and random.random() < 0.5:
            number = random.randrange(len(review.draft.editable))
            review.edit(number, self.text())
            self.words_edited |= number == 6 or review.draft.options.template == "repair"
        if random.random() < 0.4:
            review.decide([random.choice(review.preview.conversation.context)], random.choice(list(Fate)))
        previewed = to_messages(review.preview.rows)
        self.path = accept(self.workspace, review.id).path
        assert to_messages(self.session.conversation.context) == previewed
        assert_valid(previewed)
        dropped, written = choices_of(self.workspace.store, review.session.line).dropped, json.dumps(previewed)
        for row in self.session.conversation.history():
            if mark := next((mark for mark in self.typed if row.said.startswith(mark)), None):
                assert row.id not in dropped or mark not in written
                owed = review.draft.options.template == "nine" and not self.words_edited and row.id not in dropped
                assert not owed or mark in written
        self.back.append((before, len(self.typed)))
        self.forward.clear()

    def rollback(self):
        self.reverse(rollback, self.back, self.forward)

    def redo(self):
        self.reverse(redo, self.forward, self.back)

    def undo(self):
        """Any compaction, the agent's own included. No prompt since is lost, and a redo takes it back."""
        session = self.session
        standing = [event for event in events(self.workspace, session) if event.number and not event.undone]
        if standing and (event := self.random.choice(standing)).compaction.before:
            undone = load_session(self.workspace, rollback(self.workspace, session, event.number).path)
            found, expected = blocks_of(undone.conversation.context), blocks_of(event.compaction.before)
            assert found[: len(expected)] == expected
            later = [row.said.split()[0] for row in session.conversation.rows[event.compaction.at :] if row.said]
            assert all(mark in json.dumps(found) for mark in later if mark in self.typed)
            assert_valid(to_messages(copied(undone.conversation.context)))
            assert not any(
                other.number == event.number and not other.undone for other in events(self.workspace, undone)
            )
            assert redo(self.workspace, undone).path == self.path

    def reverse(self, action, source, other):
        before = self.session.conversation.context
        # Any session of the line will do as its name.
        self.path = action(self.workspace, load_session(self.workspace, self.random.choice([*self.files]))).path
        expected, count = source.pop()
        other.append((before, len(self.typed)))
        found, expected = blocks_of(self.session.conversation.context), blocks_of(expected)
        assert found[: len(expected)] == expected
        carried = json.dumps(found[len(expected) :])
        assert [mark for mark in self.typed if mark in carried] == self.typed[count:]
        assert self.typed[count:] or found == expected
        assert_valid(to_messages(copied(self.session.conversation.context)))

    def check(self):
        assert {path: path.read_bytes() for path in self.files} == self.files
        session = self.session
        rows = session.conversation.rows
        assert [row.number for row in rows] == list(range(1, len(rows) + 1))
        assert all(rows[row.number - 1].id == row.id for row in session.conversation.context)
        for row in rows:
            assert row.kind in FROM_COMPACTION or self.numbers.setdefault(row.id, row.number) == row.number
        said = [row.said for row in session.conversation.history() if row.kind is Kind.PROMPT]
        assert [text.split()[0] for text in said if text.startswith("prompt-")] == self.typed


@pytest.mark.parametrize("seed", range(int(os.environ.get("NINEFOLD_TEST_SEEDS", 3))))
@pytest.mark.parametrize("form", ["claude", "codex", "json", "jsonl"])
def test_any_sequence(home, workspace, form, seed):
    walk = Walk(Path(home), workspace, form, seed)
    steps = [walk.turn, walk.compact, walk.rollback, walk.rollback, walk.redo] * 2
    steps += [walk.pin, walk.drop, walk.trim, walk.repair, walk.undo, walk.undo]
    for step in [walk.turn, walk.turn, walk.compact, *walk.random.choices(steps, k=20)]:
        try:
            step()
        except NinefoldError as error:
            if not any(reason in error.cause for reason in NOTHING_TO_DO):
                raise
            assert not {walk.rollback: walk.back, walk.redo: walk.forward}.get(step)
        walk.check()
    session = walk.session
    for event in events(workspace, session):
        assert around(workspace, session, event)[1].after
