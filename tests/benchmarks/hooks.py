"""Score Claude Code's own summaries alone, and with what the hook would have given back after each.

    python -m tests.benchmarks.hooks FOLDER

The cases and the measures are those of `retention`. The hook is run as the client runs it, on the file as it was
just before the compaction. What the hook's addition to the summary instruction would change is not measured.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.retention import cases, line, score


def given_back(case):
    with tempfile.TemporaryDirectory() as home:
        session = Path(home, "session.jsonl")
        session.write_bytes(case.before)
        event = {"hook_event_name": "SessionStart", "source": "compact", "transcript_path": str(session)}
        done = subprocess.run(
            [sys.executable, "-m", "tui", "hooks", "run"],
            env={"HOME": home, "PATH": os.environ["PATH"]},
            input=json.dumps(event).encode(),
            capture_output=True,
            check=True,
        )
    return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    all_cases = list(cases(parser.parse_args().folder))
    given = list(map(given_back, all_cases))
    print(len(all_cases), "cases; the hook gave at most", max(map(len, given)), "characters")
    print(line("native", score(all_cases, [case.native for case in all_cases])))
    print(line("guarded", score(all_cases, [f"{c.native}\n{text}" for c, text in zip(all_cases, given, strict=True)])))


if __name__ == "__main__":
    main()
