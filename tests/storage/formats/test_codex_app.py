"""A Codex session in the app, which has no code of its own for it."""

from tests.support.app import running
from tests.support.cli import sent
from tests.support.codex_session import CodexSession, user

LOG = "\n".join(f"line {number} of the build log" for number in range(600))


def rollouts(home):
    return set((home / ".codex").rglob("*.jsonl"))


def worked():
    return CodexSession().prompt("Never round the totals.").run("make", LOG).reply("Built.").turn("Now the tests.")


async def test_from_the_list_to_an_accept_and_back(workspace, home):
    path = worked().write(home / ".codex")
    async with running(workspace) as person:
        await person.sees("Never round the totals.")
        await person.press("enter")
        await person.sees("258,400")
        await person.press("c", "a")
        (written,) = rollouts(home) - {path}
        await person.press("y")
        assert person.app.clipboard.endswith(f"codex resume {written.stem[-36:]}")
        await person.press("escape", "h", "u", "enter")
        assert "Rolled back" in person.screen
    assert rollouts(home) == {path}


async def test_an_encrypted_compaction_is_undone_from_the_history(workspace, home):
    path = worked().compact(user("Now the tests.")).turn("Ship it.").write(home / ".codex")
    async with running(workspace, path) as person:
        await person.press("h")
        assert "Never round the totals." in person.screen
        await person.press("u", "enter")
    (written,) = rollouts(home) - {path}
    assert all(text in sent(written) for text in ("line 599 of the build log", "Ship it."))
