"""One rewrite of a draft: what it would send and cost, and then the calls themselves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Event

from ninefold.compaction.assemble import heading
from ninefold.compaction.preview import Preview
from ninefold.errors import NinefoldError
from ninefold.models.catalogue import longest_reply
from ninefold.models.faults import ModelError, TooLong, stopped_with
from ninefold.models.merge import fitted, room_for
from ninefold.models.prompt import FROM_CODE, SYSTEM, Assignment
from ninefold.models.reply import sections_of
from ninefold.models.route import Answer, Request, Route, Usage
from ninefold.models.transcript import Piece, next_part, pieces_of
from ninefold.text import strings
from ninefold.tokens.counter import counter_for
from ninefold.tokens.windows import window_of

LONGEST_SUMMARY = 8_000  # Tokens. A budget may allow more, but a longer note is slower and no better.
LONGEST_SECTION = 2_000
SMALLEST_PART = 150
MARGIN = 0.92  # Our counts are estimates.


@dataclass(frozen=True)
class Progress:
    stage: str  # For the user. Empty unless something needs explaining.
    reply: str  # So far.
    assignment: Assignment

    @cached_property
    def sections(self) -> dict[str, str]:
        return _wanted(self.reply, self.assignment, finished=False)

    @property
    def activity(self) -> str:
        if self.sections:
            return f"Writing {list(self.sections)[-1]}"
        return "Listing what must survive" if self.reply else "Waiting for the reply"


@dataclass(frozen=True)
class Written:
    texts: dict[str, str]  # By title. Empty for a section that the model left out.
    model: str
    usage: Usage
    notices: list[str]


@dataclass
class Rewrite:
    """Nothing is sent until `run`."""

    model: str
    assignment: Assignment
    pieces: list[Piece]
    room: int  # Tokens for the model's text.
    window: int
    answers: list[Answer] = field(default_factory=list)

    @property
    def used(self) -> Usage:
        """So far, failed replies included."""
        return Usage.reported(self.model, self.answers)

    def estimate(self) -> Usage:
        return Usage.of(self.model, self._expected_sizes())

    def run(
        self, route: Route, on_progress: Callable[[Progress], None] | None = None, cancel: Event | None = None
    ) -> Written:
        """Each part is summarised together with the summary of those before it, so the last reply covers all."""
        blank = dict.fromkeys(self.assignment.wanted, "")
        texts, so_far = blank, blank
        left, parts, thinned, analysis, stage = self.pieces, 0, False, True, ""
        while left:
            request, rest, thin = self._request(left, self._worded(so_far), analysis)
            if rest or parts:
                stage = f"The history is too long for one request: part {parts + 1}{'' if rest else ', the last'}."

            def report(reply: str, stage: str = stage) -> None:
                if on_progress:
                    on_progress(Progress(stage, reply, self.assignment))

            report("")
            try:
                answer = route.ask(request, report, cancel or Event())
                self.answers.append(answer)
                if answer.stop == "refusal" and analysis:
                    analysis, stage = False, "The model refused; asking once more, without the analysis."
                    continue
                texts = self._read(answer)
            except TooLong as error:
                self._narrow(request, error)
                stage = "That was too long for the model; sending less."
                continue
            left, so_far, parts, thinned = rest, so_far | texts, parts + 1, thinned or thin
        notice = "The history was too long for the model, so its tool output was thinned"
        notice += f" and it was summarised in {parts} parts." if parts > 1 else "."
        return Written(blank | texts, self.model, self.used, [notice] * thinned)

    @property
    def _length(self) -> int:
        return min(self.room, LONGEST_SUMMARY, LONGEST_SECTION * len(self.assignment.wanted), self.window // 8)

    def _request(self, pieces: Sequence[Piece], so_far: str, analysis: bool) -> tuple[Request, list[Piece], bool]:
        counter = counter_for(self.model)
        max_tokens = min(longest_reply(self.model), self.window // 4)
        words = max(20, int(round(self._length / counter.factor * 0.6, -1)))

        def around(transcript: str) -> Request:
            return Request(
                self.model, self.assignment.messages(transcript, words, so_far, analysis), max_tokens, SYSTEM
            )

        room = int(self.window * MARGIN) - max_tokens - self._size(around(""))
        if room < SMALLEST_PART:
            raise ModelError("The model's window is too small even for the instructions.", "Name another model.")
        transcript, rest, thinned = next_part(pieces, room, counter)
        return around(transcript), rest, thinned

    def _size(self, request: Request) -> int:
        return sum(map(counter_for(self.model).text, strings([request.system, request.messages])))

    def _narrow(self, request: Request, error: TooLong) -> None:
        """Take the window from the refusal, in our own tokens. It shrinks each time, so the tries come to an end."""
        sent = self._size(request)
        stated = error.limit * sent // error.size if error.size else sent * 3 // 4
        self.window = min(stated, int(self.window * 0.8))

    def _read(self, answer: Answer) -> dict[str, str]:
        if answer.stop != "end_turn" or not answer.text.strip():
            raise stopped_with(answer.stop)
        if texts := _wanted(answer.text, self.assignment):
            return texts
        raise ModelError("The reply held none of the sections.", "Try again, or name a stronger model.")

    def _worded(self, texts: dict[str, str]) -> str:
        cut = fitted(texts, self.window // 6, counter_for(self.model))
        return "\n".join(f"{self.assignment.headings[title]}\n{cut[title]}" for title in texts if cut[title])

    def _expected_sizes(self) -> Iterator[tuple[int, int]]:
        left, so_far = self.pieces, ""
        while left:
            request, left, _ = self._request(left, so_far, True)
            yield self._size(request), self._length * 3 // 2  # With the analysis and some thinking.
            so_far = " and" * int(self._length / counter_for(self.model).factor)


def writable(preview: Preview) -> list[str]:
    """The titles of the sections that a model may write."""
    summarised = preview.draft.options.template in ("nine", "brief")
    return [section.title for section in preview.draft.sections if summarised and section.title not in FROM_CODE]


def plan_rewrite(preview: Preview, model: str, titles: Sequence[str] | None = None, instruction: str = "") -> Rewrite:
    """Of all the sections that a model may write, or of those in `titles`."""
    draft, allowed = preview.draft, writable(preview)
    if not allowed:
        raise NinefoldError("This kind of draft has no sections for a model to write.", "Compact the session instead.")
    wanted = allowed if titles is None else list(titles)
    if fixed := next((title for title in wanted if title not in allowed), ""):
        raise NinefoldError(f"{fixed} is built by code, so that no model can alter it.", "Edit it by hand instead.")
    pieces = pieces_of(preview)
    if not pieces or not wanted:
        raise NinefoldError("There is nothing for a model to summarise.", "Keep fewer turns, or choose a section.")
    headings = {section.title: heading(draft, number, section) for number, section in enumerate(draft.sections, 1)}
    present = "\n\n".join(f"{headings[s.title]}\n{s.text}" for s in draft.sections if s.title in wanted)
    assignment = Assignment(headings, wanted, draft.options.focus, instruction, present)
    return Rewrite(model, assignment, pieces, room_for(preview, wanted), window_of(model))


def _wanted(reply: str, assignment: Assignment, finished: bool = True) -> dict[str, str]:
    alone = assignment.wanted[0] if len(assignment.wanted) == 1 else ""
    found = sections_of(reply, list(assignment.headings), alone, finished)
    return {title: text for title, text in found.items() if title in assignment.wanted}
