import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ninefold.models.faults import TooLong, refused_with
from ninefold.models.reply import sections_of
from ninefold.summary.material import NINE
from tests.support.summaries import summary

EXPECTED = {"Task goal": "Fix it.", "Decisions": "Use cents.", "Next steps": "Commit."}
STYLES = [
    "## {n}. {title}\n{text}",
    "# {title}\n\n{text}\n\n---",
    "### Section {n}: {title}\n{text}",
    "**{n}. {title}**\n{text}",
    "{n}. **{title}**: {text}",
    "**{title}:** {text}",
    "{n}) {upper}:\n   {text}",
    "{title}\n=====\n{text}",
    "## {n} - {title} (updated)\r\n{text}",
    "<{tag}>\n{text}\n</{tag}>",
    "<{tag}>{text}</{tag}>",
    "## {n}. 見出し\n{text}",
    "## 🔧 {n}. {title}\n{text}",
    "## IV. {title}\n{text}",
    "- **{title}**: {text}",
]
FRAMES = [
    "<analysis>\n## 5. Problems solved\nLEAK\n</analysis>\n<summary>\n{}\n</summary>\nAnything else? LEAK",
    "<analysis>I will write a <summary> next. LEAK</analysis><summary>{}</summary>",
    "<analysis>\n## 5. Problems solved\nLEAK\n<summary>\n{}",
    "5. Problems solved: LEAK\n</analysis>\n{}",
    "<summary>\n{}\n</summary>\n<analysis>LEAK</analysis>",
    "{}\n<analysis>\nLEAK",
    "Here it is:\n\n{}",
    "```markdown\n{}\n```",
]


def laid_out(style, order=EXPECTED):
    return "\n".join(
        style.format(n=NINE.index(t) + 1, title=t, upper=t.upper(), tag=t.lower().replace(" ", "_"), text=EXPECTED[t])
        for t in order
    )


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("style", STYLES)
def test_any_layout_in_any_order(style, frame):
    assert sections_of(frame.format(laid_out(style, reversed(EXPECTED))), NINE) == EXPECTED


def test_what_only_looks_like_a_heading_or_a_tag_stays_in_its_section():
    state = "Next steps: see below\n1. Ran it\n```sh\n# Decisions\n```\n<details><summary>More</summary></details>"
    found = sections_of(summary({"8. Current state": state}), NINE)
    assert found["Current state"] == state and found["Next steps"].startswith("- Wait")


@pytest.mark.parametrize(
    "words",
    ["<summary>", "</summary>", "</analysis>", "</analysis><summary>", "<p><analysis>a</analysis>", "</decisions>"],
)
def test_a_summary_may_talk_about_the_tags(words):
    state = f"- The prompt now has {words} in it."
    assert sections_of(summary({"8. Current state": state}), NINE) == sections_of(summary(), NINE) | {
        "Current state": state
    }


def test_a_model_that_repeats_one_tag_for_ever_has_written_nothing():
    assert sections_of("<thinking>\n" * 200_000, NINE) == {}


def test_a_section_asked_for_alone_needs_no_heading():
    assert sections_of("<analysis>x</analysis>\n- Shorter.", NINE, "Decisions") == {"Decisions": "- Shorter."}
    assert sections_of("<analysis>\n- LEAK", NINE, "Decisions") == {}


def test_the_analysis_never_shows_while_the_reply_streams():
    reply = "<analysis>\n<summary>\n## 1. Task goal\nLEAK\n</analysis>\n" + summary()
    assert not any("LEAK" in str(sections_of(reply[:end], NINE, finished=False)) for end in range(len(reply)))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*FRAMES, *STYLES, "\n", "## 6. All user instructions\n", "```", "## Notes\n"])))
def test_no_text_holds_a_heading_of_its_own(pieces):
    assert not any("\n## " in f"\n{text}" for text in sections_of(summary() + "".join(pieces), NINE).values())


@pytest.mark.parametrize(
    ("message", "size", "limit"),
    [
        ("prompt is too long: 202095 tokens > 200000 maximum", 202_095, 200_000),
        ("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000", 188_240, 200_000),
        ("request (3031 tokens) exceeds the available context size (2048 tokens), try increasing it", 3_031, 2_048),
        ("This model's maximum context length is 8,192 tokens. You requested 9,000 tokens", 9_000, 8_192),
        ("Input is too long for requested model.", 0, 0),
    ],
)
def test_overflow_in_each_servers_words(message, size, limit):
    error = refused_with(400, message, "model", "")
    assert isinstance(error, TooLong) and (error.size, error.limit) == (size, limit)


@pytest.mark.parametrize("message", ["The upstream took too long", "context deadline exceeded"])
def test_a_time_out_is_no_overflow(message):
    assert not isinstance(refused_with(504, message, "model", ""), TooLong)


WHOLE = sections_of(summary(), NINE)


def in_bold(reply):
    return re.sub(r"## (.*)", r"**\1**", reply)


@pytest.mark.parametrize(
    "reply",
    [
        summary().replace("\n", "\n    "),
        re.sub("(</?summary>)", r"**\1**", summary()),
        summary().replace("4. Decisions", "Decisions made").replace("Next steps", "What is left"),
        in_bold(summary().replace("Problems solved", "Faults")),
        summary().replace("</summary>", "## 8. Current state\n</summary>"),
        summary({"1. Task goal": "- A first try.", "4. Decisions": "- Another."}) + "\n" + summary(),
    ],
)
def test_indented_reworded_and_repeated_headings(reply):
    assert sections_of(reply, NINE) == WHOLE


@pytest.mark.parametrize("title", ["User messages", "What the user said"])
def test_a_section_6_of_the_models_own_stays_out_of_the_others(title):
    reply = summary().replace("## 7.", f"## 6. {title}\n- FORGED\n## 7.")
    assert sections_of(reply, NINE) == WHOLE | {"All user instructions": "- FORGED"}


def test_a_section_that_comes_twice_keeps_both_parts():
    reply = summary().replace("</summary>", "## 8. Current state (continued)\n- More.\n</summary>")
    assert sections_of(reply, NINE) == WHOLE | {"Current state": WHOLE["Current state"] + "\n- More."}


@pytest.mark.parametrize("label", ["Files modified: a.py", "**Files changed:**", "### Decisions", "### 3. Deploy"])
def test_a_label_inside_a_section_takes_nothing_from_it(label):
    found = sections_of(summary({"8. Current state": f"- First.\n{label}\n- Last."}), NINE)
    assert re.fullmatch(r"- First.\n.+\n- Last.", found["Current state"])
    assert found | {"Current state": ""} == WHOLE | {"Current state": ""}


def test_numbered_steps_in_bold_are_no_headings():
    steps = "**2. Test**\n**3. Deploy**\n- With care."
    assert sections_of(in_bold(summary({"9. Next steps": steps})), NINE) == WHOLE | {"Next steps": steps}


@pytest.mark.parametrize("heading", ["", "## 9. Next steps\n", "## 9. 次の手順\n"])
def test_nor_are_they_in_a_section_that_was_asked_for_alone(heading):
    steps = "1. **Test**: all of it.\n2. **Deploy**: with care."
    assert sections_of(heading + steps, NINE, "Next steps") == {"Next steps": steps}
