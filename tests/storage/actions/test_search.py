import random

import pytest

from storage.actions.search import search
from storage.actions.survey import Survey
from storage.store import pages
from storage.store.words import Query
from tests.support.claude_session import ClaudeSession, shop_session
from tests.support.cli import invoke, run
from tests.support.codex_session import CodexSession

PROMPTS = [
    "Open src/cart.py and call to_cents",
    "The cart is in src; convert it to cents",
    "请修复购物车的舍入错误",
    "Die GRÖSSE der Straße, ПРИВЕТ",
    "Use --force NOT AND (maybe) a => b in C++",
    "An extraordinarily_longidentifierthatgoesonandon",
    "Rounding errors,\neverywhere",
]


def numbers(*query):
    return [hit["message"] for hit in run("search", *query)]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("src/cart.py", [1]),
        ("cart.py", [1]),
        ("to_cents", [1]),
        ("cents", [1, 2]),
        ("src cart", [1, 2]),
        ('"cart is in"', [2]),
        ('"cart in"', []),
        ('"errors everywhere"', [7]),
        ("round", [7]),
        ("round*", [7]),
        ('"round"', []),
        ('"rounding err', [7]),
        ('"rounding err"*', [7]),
        ("ounding", []),
        ("舍入", [3]),
        ("入舍", []),
        ("größe strasse привет", [4]),
        ("--force", [5]),
        ("NOT AND (maybe)", [5]),
        ("=>", [5]),
        ("c++", [5]),
        ("longidentifierthatgoesonandon", [6]),
        ("longidentifierthatgoesoff", []),
        ("cents 舍入", []),
        ('""', []),
    ],
)
def test_what_a_query_finds(home, query, found):
    session = ClaudeSession(home)
    for prompt in PROMPTS:
        session.user(prompt)
    assert numbers(query) == found


def test_a_hit_names_the_message_that_show_prints(home):
    shop_session(home)
    CodexSession().prompt("List it").run("ls vendor", "LEDGER_77.csv").reply("One file").write(home / ".codex")
    for query, count in (("public", 1), ("--stat", 1), ('"LEDGER_77"', 2), ("four", 1), ("vendor", 1)):
        hits = run("search", query)
        assert len(hits) == count
        for hit in hits:
            assert query.strip('"') in hit["snippet"]
            assert query.strip('"') in run("show", hit["session"], "--message", hit["message"])["text"]


def test_a_hit_says_whether_the_model_still_has_it(home):
    session = ClaudeSession(home).turn("Feed the otter")
    assert [hit["in_context"] for hit in run("search", "otter")] == [True]
    session.compacted("Animals were fed.").turn("Wash the otter")
    assert [hit["in_context"] for hit in run("search", "otter")] == [False, True]


def test_a_line_is_indexed_once_and_numbered_throughout(home):
    first = shop_session(home)
    made = run("accept", run("compact", first.id, "--keep-turns", 1)["draft"])
    ClaudeSession(home, path=made["path"]).turn("Now paint the walrus")
    (kept,) = [hit for hit in run("search", "changelog entry") if hit["kind"] == "prompt"]
    assert (kept["session"], kept["in_context"], kept["continued_in"]) == (first.id, True, made["session"])
    (summarised,) = run("search", '"LEDGER_900"')
    assert not summarised["in_context"]
    (later,) = run("search", "walrus", "--session", first.id)
    assert later["session"] == made["session"]
    assert run("show", made["session"], "--message", later["message"])["text"] == "Now paint the walrus"


def test_one_session_cannot_crowd_out_the_rest(home):
    quiet, noisy = ClaudeSession(home).turn("One pelican"), ClaudeSession(home)
    for step in range(20):
        noisy.run("look", f"pelican {step}")
    noisy.turn("My own pelican")
    hits = run("search", "pelican", "--limit", 8)
    assert [hit["session"] for hit in hits] == [noisy.id] * 7 + [quiet.id]
    assert hits[6]["snippet"] == "My own pelican"
    assert "--limit 0" in invoke("search", "pelican", "--limit", 8).stderr
    assert len(run("search", "pelican", "--limit", 0)) == 22
    assert invoke("search", "pelican", "--limit", 22).stderr == ""


def test_subagents_are_searched_but_not_listed(home):
    session = ClaudeSession(home).turn("Delegate")
    path = session.path.with_suffix("") / "subagents" / "agent-a1b2.jsonl"
    ClaudeSession(home, path=path).user("Find the heron", isSidechain=True)
    assert [hit["path"] for hit in run("search", "heron")] == [str(path)]
    assert [entry["session"] for entry in run("list")] == [session.id]


def test_escape_sequences_in_hits_show_as_text(home):
    ClaudeSession(home).turn("A \x1b[2J\x1b]0;x\x07 sneaky [/bold] title")
    for output in (invoke("search", "sneaky").stdout, invoke("list").stdout):
        assert "\x1b" not in output
        assert "sneaky [/bold]" in output


def test_a_phrase_of_punctuation_ends_on_a_ruled_line():
    assert not Query('"' + "= " * 30 + 'x"').matches("=" * 2_000)


def test_the_index_finds_exactly_what_reading_every_message_finds(home, workspace, monkeypatch):
    monkeypatch.setattr(pages, "PAGE", 60)
    chance = random.Random(7)
    pieces = [*"abß_İΣς舍入한é\u0301/.-*\"'(): \n\x00^😀", " ", " ", "NEAR", "OR", "x" * 15, "ﬃ"]

    def text(most):
        return "".join(chance.choices(pieces, k=chance.randint(1, most)))

    session = ClaudeSession(home).user("Go")
    texts = [f"({text(30)})" for _ in range(60)]
    for each in texts:
        session.reply(each)
    run("sync")
    entries, found = Survey(workspace).entries(), 0
    for _ in range(600):
        source = chance.choice(texts)
        start = chance.randrange(len(source))
        query = Query(chance.choice([text(4), source[start : start + chance.randint(1, 20)]]))
        expected = [number for number, each in enumerate(texts, 2) if query and query.matches(each)]
        assert [hit.number for hit in search(workspace, query, entries).hits] == expected
        found += bool(expected)
    assert found > 200


def test_a_session_whose_title_matches_comes_first(home):
    older = ClaudeSession(home).turn("Count the geese")
    ClaudeSession(home).turn("Something else").turn("And the geese")
    assert run("search", "geese")[0]["session"] == older.id


def test_a_snippet_leads_in_briefly_with_wide_characters(home):
    ClaudeSession(home).user("很" * 100 + "舍入")
    assert run("search", "舍入")[0]["snippet"] == "…" + "很" * 10 + "舍入"


@pytest.mark.parametrize("query", ["failed", '"FAILED test_cart"', "don't", "it’s", "舍入？"])
def test_colour_codes_and_the_shape_of_punctuation_do_not_hide_a_match(home, query):
    output = "\x1b[1;31mFAILED\x1b[0m test_cart: don’t round, it's 舍入错误"
    ClaudeSession(home).user("Run them").run("pytest", output)
    assert numbers(query) == [2]
