"""Writes the sections from the raw history: gathers what could be said, then spends the budget in order."""

from collections.abc import Sequence
from dataclasses import replace

from ninefold.summary import code, state, story
from ninefold.summary.facts.earlier import earlier_summary
from ninefold.summary.facts.failures import failures
from ninefold.summary.facts.files import changed_files
from ninefold.summary.facts.names import ranked_names
from ninefold.summary.facts.prose import keywords
from ninefold.summary.facts.rules import Rule, standing_rules
from ninefold.summary.facts.words import Words, open_questions, persons_words, pin_item
from ninefold.summary.inherited import inherited, inherited_constraints
from ninefold.summary.material import FOCUS, NINE, Material, Summary
from ninefold.summary.page import CONSTRAINTS, FILES, GOAL, NEXT, STATE, WORDS, Offer, Page
from ninefold.summary.record import fitted_words
from ninefold.text import one_line

FLOOR = 700  # Tokens for the state of the work and the file list, however much the person typed.
FILL = 0.94  # The rest is left for the user's edits.
NAME_SHARE = 0.55
_BRIEF_SECTIONS = ((1, 2), (3,), (7, 4, 5), (8,), (9,))


def summarise(material: Material) -> Summary:
    history, nine = material.history, tuple(material.titles) == NINE
    page = Page(material.counter)
    words = persons_words(history)
    rules = standing_rules(words)
    pinned = [pin.text for pin in material.pins]
    for index, pin in enumerate(material.pins):
        page.put(Offer(CONSTRAINTS, (0, pin.number or 10**9, f"{index:05}"), pin_item(pin)))
    for offer in inherited_constraints(earlier_summary(history), rules, pinned):
        page.put(offer)
    floor = min(FLOOR, material.budget // 4)
    recorded, cuts = fitted_words(words if nine else (), page, material.budget - page.used, floor, material.may_grow)
    for index, item in enumerate(recorded):
        page.put(Offer(WORDS, (0, index, ""), item))

    # What must be said may take the attachments' room; the rest may not.
    most = page.used + FLOOR if material.may_grow and page.used > material.budget else material.budget
    aim = min(most, max(material.aim * FILL, page.used + floor))
    files = changed_files(history, material.project)
    focus = keywords(material.focus)
    offers = [*_offers(material, words, [rule for rule in rules if not any(rule.text in text for text in pinned)])]
    offers += code.changes(files, story.Ages(history))
    if focus:
        offers = [_focused(offer, focus) for offer in offers]

    lists = [(page.cost(offer.text for offer in listed), listed) for listed in code.file_lists(files)]
    by_name = min(cost for cost, _ in lists[:3])
    urgent = [offer for offer in offers if offer.worth >= state.ESSENTIAL]
    page.fill((o for o in urgent if o.section in (STATE, NEXT)), most - min(by_name, (most - page.used) * 2 // 3))
    room = most - page.used
    fitting = [index for index, (cost, _) in enumerate(lists) if cost <= (room * 0.6 if index < 2 else room)]
    for offer in lists[fitting[0]][1] if fitting else ():
        page.put(offer)
    page.fill(urgent, most)

    page.fill(offers, aim - (aim - page.used) * NAME_SHARE)
    known = f"{page.text(*range(1, 10))} {material.beside}"
    code.place_names(page, ranked_names(history, material.project, focus), files, known, aim)
    page.fill(offers, aim)

    texts = [page.text(number) for number in range(1, 10)] if nine else [page.text(*ns) for ns in _BRIEF_SECTIONS]
    files_cut = bool(files) and (not fitting or fitting[0] > 2 or not page.text(FILES))
    return Summary(texts, cuts, files_cut or any("left out to fit" in cut.text[:60] for cut in cuts))


def _offers(material: Material, words: Sequence[Words], rules: Sequence[Rule]) -> list[Offer]:
    history, age = material.history, story.Ages(material.history)
    numbers = {row.number for row in history}
    whole = [*history, *material.kept]
    failed = [failure for failure in failures(whole) if failure.row.number in numbers]
    questions = [question for question in open_questions(whole) if question.number in numbers]
    now = [*state.state(history, failed, questions, material.project, material.beside, bool(material.kept))]
    now += state.next_steps(history, words, failed, questions, material.todos, bool(material.kept))
    told = {offer.place[1] for offer in now if offer.section == STATE and offer.place[0] == 0}
    offers = [
        *now,
        *(Offer(CONSTRAINTS, (0, r.number, f"r{i:05}"), r.item, 5 + age(r.number)) for i, r in enumerate(rules)),
        *story.goal(history, words),
        *story.decisions(history, words, age, told),
        *story.problems(failed, age),
        *story.outcomes(history, age, told),
        *code.commands(history, material.project),
        *inherited(earlier_summary(history)),
    ]
    if material.focus:
        offers.append(Offer(GOAL, (0, 0, ""), f"{FOCUS} {one_line(material.focus, 400)}", 10))
    return offers


def _focused(offer: Offer, focus: set[str]) -> Offer:
    text = f"{offer.place[2]} {offer.text}".lower()
    hits = sum(word in text for word in focus)
    if not hits or offer.worth >= state.ESSENTIAL:
        return offer
    return replace(offer, worth=min(state.ESSENTIAL - 0.1, offer.worth * (4 + 8 * hits / len(focus))))
