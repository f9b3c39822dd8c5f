"""The four messages: the summary, the bridge, the files read again and the working context."""

import pytest

from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import run
from tests.support.summaries import message_text, texts


@pytest.fixture
def session(home):
    return ClaudeSession(home).user("Look around")


def statuses(draft):
    return {item["name"]: item["status"] for item in draft["attachments"] if item["kind"] == "file"}


def test_the_bridge_is_the_last_reply_only_if_that_ended_the_conversation(home):
    session = shop_session(home)
    assert message_text(run("compact", session.path)["messages"][1]) == "Added. Shall I commit it?"
    assert message_text(run("compact", session.path, "--keep-turns", 1)["messages"][1]) == "Understood."
    assert message_text(run("compact", session.user("yes").run("git status").path)["messages"][1]) == "Understood."


def test_the_five_latest_files_are_read_again_and_marked(session):
    for name in "abcdef":
        session.read(f"{name}.py", f"{name} = 1\n")
    session.edit("d.py", "1", "2")
    (session.cwd / "e.py").write_text("e = 'from disk'\n")
    (session.cwd / "f.py").unlink()
    draft = run("compact", session.path)
    assert statuses(draft) == dict.fromkeys(["b.py", "c.py", "d.py"], "unchanged") | {"e.py": "changed", "f.py": "gone"}
    assert "e = 'from disk'" in message_text(draft["messages"][2])
    assert len(draft["messages"]) == 3


def test_nothing_outside_the_project_or_binary_is_attached(home, session):
    session.read("../outside.txt", "private\n").read("link.txt", "x\n").read("logo.png", "x\n").read("a.py", "a = 1\n")
    (session.cwd / "link.txt").unlink()
    (session.cwd / "link.txt").symlink_to(home / "outside.txt")
    (session.cwd / "logo.png").write_bytes(b"\x89PNG\0")
    assert statuses(run("compact", session.path)) == {"a.py": "unchanged"}


def test_a_large_file_is_cut_to_the_part_last_worked_on(session):
    session.read("rates.py", "".join(f"rate_{number} = {number}\n" for number in range(1_900)))
    draft = run("compact", session.edit("rates.py", "rate_1500 = 1500", "rate_1500 = 0.19").path)
    attached = message_text(draft["messages"][2])
    assert "rate_1500 = 0.19" in attached
    assert "rate_7 = 7" not in attached
    assert draft["after"]["tokens"] <= 2_000


def test_a_cut_file_is_attached_however_the_budget_rounds(session):
    session.read("rates.py", "".join(f"r{number}\n" for number in range(1_900)))
    drafts = (run("compact", session.path, "--budget", budget) for budget in range(1_000, 1_025))
    assert all(statuses(draft) for draft in drafts)


def test_the_plan_and_the_open_to_dos_make_the_last_message(session):
    session.read("a.py", "a = 1\n").call("ExitPlanMode", {"plan": "1. Split the parser"})
    todos = [{"content": "Split it", "status": "completed"}, {"content": "Test it", "status": "in_progress"}]
    session.call("TodoWrite", {"todos": todos})
    context = message_text(run("compact", session.path)["messages"][3])
    assert "1. Split the parser" in context
    assert "[in progress] Test it" in context
    assert "Split it" not in context
    assert len(run("compact", session.path, "--no-attachments")["messages"]) == 2


def test_the_brief_template_makes_two_messages(home):
    draft = run("compact", shop_session(home).path, "--template", "brief")
    assert [message["role"] for message in draft["messages"]] == ["user", "assistant"]
    assert list(texts(draft))[:3] == ["Working context", "Files modified", "Key decisions"]
    assert "Never touch the public API." in texts(draft)["Key decisions"]


def test_a_drop_takes_only_its_own_words_out_of_the_agents_summary(session):
    session.run("npm run build", "built 12 bundles").reply("Built.").turn("My door code is 4711")
    session.compacted("Use npm run build to build. The user said My door code is 4711. Then they left.").turn("Go on")
    run("drop", session.path, 2)
    run("drop", session.path, 4)
    assert "Use npm run build to build. Then they left." in message_text(run("trim", session.path)["messages"][0])


def test_a_file_is_one_file_however_its_path_is_spelled(session):
    session.read("src/cart.py", "a = 1\n")
    for path in ("src/cart.py", f"{session.cwd}/./src/cart.py", f"{session.cwd}/src/../src/cart.py"):
        session.call("Edit", {"file_path": path, "old_string": "a = 1", "new_string": "a = 1"})
    draft = run("compact", session.path)
    assert [item["name"] for item in draft["attachments"]] == ["src/cart.py"]
    assert texts(draft)["File changes"].count("cart.py") == 1
