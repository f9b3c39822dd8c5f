"""Shows where a request would go, with its size and cost. Only what it shows can be sent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from textual.app import ComposeResult
from textual.timer import Timer
from textual.widgets import Input

from ninefold.errors import NinefoldError
from ninefold.models.rewrite import Rewrite
from ninefold.models.route import Route, Usage
from storage.actions.review import Review
from storage.actions.rewrite import default_model, default_route, open_route, plan_for
from tui import usage
from tui.app.dialogs.ask import Field
from tui.app.dialogs.dialog import Dialog
from tui.app.keys import key
from tui.app.page import Page
from tui.app.spans import Line, Span, wrapped
from tui.app.widgets.lines import Lines, paragraphs

ROUTES = {"api": "Anthropic API", "claude": "your Claude Code login"}
TYPING_PAUSE = 0.25


@dataclass(frozen=True)
class Order:
    route: Route
    rewrite: Rewrite
    expected: Usage


class _Entry(Field):
    BINDINGS = [key("enter", "submit", "send", "Send the history to the model")]


class SendDialog(Dialog[Order]):
    BINDINGS = [
        key("ctrl+r,up,down", "switch_route", "other route", "Switch between the API and your Claude Code login"),
        key("escape", "back", "cancel", "Send nothing"),
    ]

    def __init__(self, page: Page, review: Review, titles: Sequence[str], instructed: bool) -> None:
        super().__init__(f"Rewrite {titles[0]} with Claude" if instructed else "Rewrite with Claude")
        self._page, self._review, self._titles = page, review, titles
        self._route = default_route(review.workspace)
        self._model = _Entry(default_model(review), id="model")
        self._instruction = _Entry(placeholder="such as: shorter, and name the tests") if instructed else None
        self._facts = Lines()
        self._order: Order | NinefoldError | None = None
        self._pause: Timer | None = None
        self._asked = ("", "")  # The route and the model that the order is for.

    def body(self) -> ComposeResult:
        if self._instruction is not None:
            yield from (Lines(paragraphs([("What should change?", "muted")])), self._instruction)
        yield from (Lines(paragraphs([("Model", "muted")])), self._model, self._facts)

    def on_mount(self) -> None:
        self._plan()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._model and event.value.strip() != self._asked[1]:
            self._show(None)
            self._asked = ("", "")
            if self._pause:
                self._pause.stop()
            self._pause = self.set_timer(TYPING_PAUSE, self._plan)

    def action_switch_route(self) -> None:
        self._route = next(name for name in ROUTES if name != self._route)
        self._plan()

    def on_input_submitted(self) -> None:
        if isinstance(order := self._order, Order):
            instruction = "" if self._instruction is None else self._instruction.value.strip()
            order.rewrite.assignment = replace(order.rewrite.assignment, instruction=instruction)
            self.dismiss(order)

    def _plan(self) -> None:
        route, model = asked = self._asked = self._route, self._model.value.strip()

        def work() -> Order:
            if not model:
                raise NinefoldError("No model is named.", "Type a model's name.")
            rewrite = plan_for(self._review, model, self._titles)
            return Order(open_route(route), rewrite, rewrite.estimate())

        def done(order: Order | NinefoldError) -> None:
            if asked == self._asked and self.is_attached:
                self._show(order)

        self._show(None)
        self._page.job(work, done, group="plan", failed=done)

    def _show(self, order: Order | NinefoldError | None) -> None:
        self._order = order
        self._facts.show(self._draw)

    def _draw(self, width: int) -> Iterator[Line]:
        order = self._order
        routes: list[Span] = [
            (f"(•) {label}  ", "bold accent") if name == self._route else (f"( ) {label}  ", "muted")
            for name, label in ROUTES.items()
        ]
        facts = {"Route": routes}
        if isinstance(order, Order):
            facts["Goes to"] = [(order.route.destination, "bold")]
            facts["Size"] = [(usage.size(order.expected, estimated=True), "")]
            facts["Cost"] = [(usage.cost(order.expected), "")]
        elif order:
            facts["Cannot"] = [(str(order), "bad")]
        else:
            facts |= {name: [("…", "muted")] for name in ("Goes to", "Size", "Cost")}
        for name, spans in facts.items():
            yield from wrapped([(name.ljust(9), "muted"), *spans], width, [(" " * 9, "")])
        yield []
        note = "It gets the history as text, without thinking, dropped messages or files that usually hold secrets."
        yield from wrapped([(f"{note} It cannot alter your words, the file list or the pins.", "muted")], width)
