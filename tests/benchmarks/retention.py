"""Score ninefold's compaction against Claude Code's own, at the same cut and the same size.

    python -m tests.benchmarks.retention FOLDER [--misses] [--half 0|1] [-- extra compact options]

Each native compaction in FOLDER's sessions with real work on both sides is one case. ninefold gets the
file up to that point and the size of the native summary as its budget.
The reader here is deliberately separate from the product's.

    words    what the person typed (20 to 1,000 characters), found whole, since the session began
    earlier  the part of `words` from before an earlier compaction
    files    names of the files edited since the session began
    needed   identifiers and file names seen before the cut that the next 20 tool calls used
    size     characters, as a share of the native summary's

These are string matches. They count a paraphrase as lost and say nothing about readability.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TOKEN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*(?:[.\-][A-Za-z0-9_]+)*")
LOOKS_LIKE_CODE = re.compile(r"[a-z][A-Z]|_[a-zA-Z]|\.[a-z]{1,4}$")
NOT_TYPED = ("<", "[Request interrupted", "Caveat:", "Operation stopped by hook", "Unknown s")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write")
CHARACTERS_PER_TOKEN = 3.2
MEASURES = ("words", "earlier", "files", "needed")


@dataclass
class Case:
    before: bytes
    native: str
    wanted: dict[str, set[str]]


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def terms(value: object) -> set[str]:
    found = set(TOKEN.findall(" ".join(strings(value))))
    return {term for term in found if 6 <= len(term) <= 60 and LOOKS_LIKE_CODE.search(term)}


def squeeze(text: str) -> str:
    """Fold white space and Markdown quote marks, so that layout does not count as a change."""
    return " ".join(re.sub(r"(?m)^[ \t>]+", "", text).split())


def blocks(message: dict) -> list[dict]:
    content = message.get("content") or []
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def blocks_in(records: list[dict]) -> list[dict]:
    return [b for r in records if r.get("type") in ("user", "assistant") for b in blocks(r["message"])]


def calls_in(records: list[dict]) -> list[dict]:
    return [block for block in blocks_in(records) if block["type"] == "tool_use"]


def prompts_in(record: dict) -> list[str]:
    if record.get("type") != "user" or any(map(record.get, ("isMeta", "isCompactSummary", "isSidechain"))):
        return []
    texts = [block["text"].strip() for block in blocks(record["message"]) if block["type"] == "text"]
    return [text for text in texts if not text.startswith(NOT_TYPED)]


def without_rewound(records: list[dict]) -> list[dict]:
    """Drop each prompt that a later prompt replaced, with everything that hangs off it."""
    latest = {r["parentUuid"]: r["uuid"] for r in records if prompts_in(r) and r["parentUuid"]}
    gone: set[str] = set()
    for record in records:
        parent = record.get("parentUuid")
        if parent in gone or (prompts_in(record) and latest.get(parent, record["uuid"]) != record["uuid"]):
            gone.add(record["uuid"])
    return [record for record in records if record.get("uuid") not in gone]


def typed(records: list[dict]) -> set[str]:
    texts = [text for record in records for text in prompts_in(record)]
    for block in blocks_in(records):
        if block["type"] == "tool_result" and block.get("is_error") and isinstance(block.get("content"), str):
            texts += re.findall(
                r"(?s)^The user doesn't want.*?the user said:\n(.*?)(?:\n\nNote: .*)?$", block["content"]
            )
    return {text for text in map(squeeze, texts) if 20 <= len(text) <= 1000}


def parse(line: bytes) -> dict:
    try:
        return json.loads(line)
    except ValueError:
        return {}


def cases(folder: Path) -> Iterator[Case]:
    for data in map(Path.read_bytes, sorted(folder.rglob("*.jsonl"))):
        if b'"subtype":"compact_boundary"' not in data:
            continue
        lines = data.split(b"\n")
        records = [parse(line) for line in lines]
        cuts = [i for i, record in enumerate(records) if record.get("subtype") == "compact_boundary"]
        for start, cut, end in zip([0, *cuts], cuts, [*cuts[1:], len(records)], strict=False):
            later_calls = calls_in(records[cut:end])
            if len(calls_in(records[start:cut])) < 30 or len(later_calls) < 20:
                continue
            history = without_rewound(records[:cut])
            done = {
                b["tool_use_id"] for b in blocks_in(history) if b["type"] == "tool_result" and not b.get("is_error")
            }
            edits = [c["input"] for c in calls_in(history) if c["name"] in EDIT_TOOLS and c["id"] in done]
            seen = terms([[b.get(key) for key in ("text", "input", "content")] for b in blocks_in(history)])
            summary = next(record for record in records[cut:] if record.get("isCompactSummary"))
            yield Case(
                before=b"\n".join(lines[:cut]) + b"\n",
                native="\n".join(block["text"] for block in blocks(summary["message"])),
                wanted={
                    "words": typed(history),
                    "earlier": typed(history) & typed(records[:start]),
                    "files": {Path(edit["file_path"]).name for edit in edits if "file_path" in edit},
                    "needed": seen & terms([call["input"] for call in later_calls[:20]]),
                },
            )


def compacted(case: Case, options: list[str]) -> str:
    with tempfile.TemporaryDirectory() as home:
        session = Path(home, "session.jsonl")
        session.write_bytes(case.before)
        budget = str(round(len(case.native) / CHARACTERS_PER_TOKEN))
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "tui",
                "compact",
                str(session),
                "--budget",
                budget,
                "--no-attachments",
                "--json",
                *options,
            ],
            env={"HOME": home, "PATH": os.environ["PATH"]},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
    if done.returncode:
        sys.exit(f"compact failed: {done.stderr.strip()[-300:]}")
    parts = [block for message in json.loads(done.stdout)["messages"] for block in blocks(message)]
    return "\n".join(strings([[block.get(key) for key in ("text", "input", "content")] for block in parts]))


def score(all_cases: list[Case], texts: list[str], show_misses: bool = False) -> dict[str, float]:
    result = {}
    for measure in MEASURES:
        found = total = 0
        for case, text in zip(all_cases, map(squeeze, texts), strict=True):
            missing = {item for item in case.wanted[measure] if item not in text}
            total += len(case.wanted[measure])
            found += len(case.wanted[measure]) - len(missing)
            if show_misses and missing:
                print(measure, sorted(item[:80] for item in missing), file=sys.stderr)
        result[measure] = found / total if total else 1
    return {**result, "size": sum(map(len, texts)) / sum(len(case.native) for case in all_cases)}


def line(name: str, figures: dict[str, float]) -> str:
    return f"{name:9}" + "  ".join(f"{measure} {value:.1%}" for measure, value in figures.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", type=int, choices=(0, 1), help="every second case; the weights were set on half 0")
    parser.add_argument("--misses", action="store_true")
    parser.add_argument("options", nargs="*")
    args = parser.parse_intermixed_args()
    all_cases = list(cases(args.folder))
    all_cases = all_cases if args.half is None else all_cases[args.half :: 2]
    print(len(all_cases), "cases;", ", ".join(f"{sum(len(c.wanted[m]) for c in all_cases)} {m}" for m in MEASURES))
    print(line("native", score(all_cases, [case.native for case in all_cases])))
    texts = [compacted(case, args.options) for case in all_cases]
    print(line("ninefold", score(all_cases, texts, args.misses)))


if __name__ == "__main__":
    main()
