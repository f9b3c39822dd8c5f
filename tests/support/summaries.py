"""What a model might answer when it is asked to summarise the shop session."""

SECTIONS = {
    "1. Task goal": "- Make checkout totals round correctly, and record that in the changelog.",
    "2. Architecture": "- `src/cart.py` holds `total`, which now relies on `to_cents`.",
    "4. Decisions": "- Round once, through `to_cents`, and not in each caller.",
    "5. Problems solved": "- NameError: to_cents, cured by importing it.",
    "7. Constraints": '- "Never touch the public API." (#1)',
    "8. Current state": "- Four tests pass. Nothing is committed.",
    "9. Next steps": '- Wait for an answer. "Added. Shall I commit it?"',
}
ANALYSIS = "<analysis>\n- CHECKLIST: the rule about the API must survive\n</analysis>\n"


def summary(sections=None, without=()):
    chosen = {title: text for title, text in (SECTIONS | (sections or {})).items() if title not in without}
    return (
        ANALYSIS + "<summary>\n" + "\n\n".join(f"## {title}\n{text}" for title, text in chosen.items()) + "\n</summary>"
    )


def asks_for_summary(body):
    content = body["messages"][-1]["content"]
    return isinstance(content, str) and content.startswith("CRITICAL")


def texts(draft):
    """The text of each section of a draft that the command line printed, by its title."""
    return {section["title"]: section["text"] for section in draft["sections"]}


def findings(report, *kinds):
    return [finding["text"] for finding in report["findings"] if not kinds or finding["kind"] in kinds]


def message_text(message):
    return "\n".join(block["text"] for block in message["content"])
