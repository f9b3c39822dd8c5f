"""Times the library on generated tool-use conversations: python -m tests.benchmarks.library"""

import random
import time
from statistics import median

import ninefold

RUNS = 5
dice = random.Random(1)
WORDS = ["".join(dice.choices("etaoinshrdlu", k=dice.randint(2, 8))) for _ in range(3_000)]


def words(count):
    return " ".join(dice.choices(WORDS, k=count)) + "."


def turn(number):
    call = {"type": "tool_use", "id": f"t{number}", "name": "read", "input": {"path": f"f{number}.py"}}
    return [
        {"role": "user", "content": words(20)},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call["id"], "content": words(200)}]},
        {"role": "assistant", "content": words(60)},
    ]


def milliseconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return (time.process_time() - started) * 1_000


def once(turns):
    """On new text each time, so that no count is remembered from an earlier run."""
    counted, compacted = ([message for number in range(turns) for message in turn(number)] for _ in range(2))
    figures = [milliseconds(ninefold.count_tokens, counted), milliseconds(ninefold.compact, compacted)]
    compactor = ninefold.AutoCompactor("claude-sonnet-5-6", window=10**9)
    compactor.fit(counted)
    return [ninefold.count_tokens(counted), *figures, milliseconds(compactor.fit, counted + turn(turns))]


if __name__ == "__main__":
    print(
        f"The first count, which loads the vocabulary: {milliseconds(lambda: ninefold.count_tokens(turn(0))):.0f} ms\n"
    )
    print("| Messages | Tokens | `count_tokens` | `compact` | `fit` after one more turn |\n|--:|--:|--:|--:|--:|")
    for turns in (25, 250, 2_500):
        tokens, *times = map(median, zip(*(once(turns) for _ in range(RUNS)), strict=True))
        print(f"| {turns * 4:,} | ~{tokens:,} | {' | '.join(f'{figure:,.1f} ms' for figure in times)} |")
