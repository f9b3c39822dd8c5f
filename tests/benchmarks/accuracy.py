"""How close the token total is to what the model was really sent.

    python -m tests.benchmarks.accuracy FOLDER [--cuts N]

Each Claude Code session under FOLDER is cut just before N of its replies, evenly spaced. The total for the cut file
is compared with the context that the reply recorded. No reply is left out for being hard to predict.
"""

import argparse
from collections import defaultdict
from io import BytesIO
from pathlib import Path
from statistics import median, quantiles

import msgspec

from ninefold.tokens.meter import anchor, measure
from storage.formats.claude_code import ClaudeCode


def replies(data):
    """Where each reply begins, and the size of its context. Read apart from the product's reader, to test that."""
    offset, seen = 0, set()
    for line in data.split(b"\n"):
        try:
            record = msgspec.json.decode(line) if b'"usage"' in line else {}
        except ValueError:
            record = {}
        if record.get("type") == "assistant" and not record.get("isSidechain"):
            message = record["message"]
            kinds = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
            size = sum(message["usage"].get(kind) or 0 for kind in kinds)
            if size and (message.get("id"), size) not in seen:
                seen.add((message.get("id"), size))
                yield offset, size
        offset += len(line) + 1


def errors(path, cuts):
    """For each cut: whether it had recorded usage to go by, the model, and the error as a share of the truth."""
    data = path.read_bytes()
    found = list(replies(data))
    for offset, size in [found[(2 * n + 1) * len(found) // (2 * cuts)] for n in range(cuts)] if found[cuts:] else found:
        conversation = ClaudeCode().read(path, BytesIO(data[:offset])).conversation
        meter = measure(conversation)
        assert meter.overhead + sum(meter.rows.values()) == meter.total, path
        yield anchor(conversation) is not None, conversation.model, abs(meter.total - size) / size


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cuts", type=int, default=20)
    arguments = parser.parse_args()
    groups = defaultdict(list)
    for path in sorted(arguments.folder.rglob("*.jsonl")):
        for anchored, model, error in errors(path, arguments.cuts):
            for group in ["all", "anchored", f"anchored, {model}"] if anchored else ["all", "no anchor"]:
                groups[group].append(error)
    print(f"{'':40}{'cuts':>6}{'median':>9}{'p90':>9}")
    for group, values in sorted(groups.items()):
        if len(values) >= 10:
            print(f"{group:40}{len(values):6}{median(values):9.2%}{quantiles(values, n=10)[-1]:9.2%}")


if __name__ == "__main__":
    main()
