"""Writes the sections from the raw history: gathers what could be said, then spends the budget in order."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from ninefold.summary import architecture, changes, reasons, state, story
from ninefold.summary.facts.commits import commits
from ninefold.summary.facts.earlier import earlier_summary
from ninefold.summary.facts.failures import failures
from ninefold.summary.facts.files import ChangedFile, changed_files
from ninefold.summary.facts.names import ranked_names
from ninefold.summary.facts.prose import hits, keywords
from ninefold.summary.facts.rules import Rule, standing_rules
from ninefold.summary.facts.words import Words, open_questions, persons_words, pin_item
from ninefold.summary.inherited import inherited, inherited_constraints
from ninefold.summary.material import FOCUS, NINE, NOTHING, SKIPPED, Material, Summary
from ninefold.summary.page import CONSTRAINTS, ESSENTIAL, FILES, GOAL, NEXT, STATE, WORDS, Ages, Offer, Page
from ninefold.summary.record import fitted_words, is_left_out
from ninefold.text import one_line

FLOOR = 700  # Tokens for the state of the work and the file list, however much the person typed.
SHORT_LIST = 120  # Tokens. A whole file list this short is not given up for a line more of the state.
FILL = 0.93  # The rest is left for the user's edits.
NAME_SHARE = 0.62  # Of the room that the essentials leave, the most that names may take.
FOCUS_SHARE = 0.7  # Of the same room, what the focus may take before anything else.
_FOCUS_FILLER = keywords("focus keep detail everything anything only mainly especially preserve summary related work")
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
    page.recount()
    page.used -= page.cost([NOTHING] * bool(recorded))  # The budget has paid for what an empty section would say.

    # What must be said may take the attachments' room; the rest may not.
    most = page.used + FLOOR if material.may_grow and page.used > material.budget else material.budget
    aim = min(most, max(material.aim * FILL, page.used + floor))
    files = changed_files(history, material.project)
    focus = keywords(material.focus) - _FOCUS_FILLER
    unpinned = [rule for rule in rules if not any(rule.text in text for text in pinned)]
    offers = [_focused(offer, focus) for offer in _offers(material, words, unpinned, files, focus)]

    all_listed = _put_essentials(page, [offer for offer in offers if offer.worth >= ESSENTIAL], files, most)
    page.fill((offer for offer in offers if _hits(offer, focus)), aim - (aim - page.used) * (1 - FOCUS_SHARE))
    page.fill(offers, aim - (aim - page.used) * NAME_SHARE)
    if page.used < aim:
        known = f"{page.text(*range(1, 10))} {material.beside}"
        architecture.place_names(page, ranked_names(history, material.project, focus), files, known, aim)
    page.fill(offers, aim)

    owed = {offer.section for offer in offers if offer.worth >= 1} | ({FILES} if files else set())
    groups = [(number,) for number in range(1, 10)] if nine else _BRIEF_SECTIONS
    texts = [page.text(*group) or ("" if owed.isdisjoint(group) else SKIPPED) for group in groups]
    return Summary(texts, cuts, not all_listed or any(map(is_left_out, cuts)))


def _put_essentials(page: Page, essential: Sequence[Offer], files: Sequence[ChangedFile], limit: int) -> bool:
    """The state and next steps, then the file list, then the rest. False if some files found no room."""

    def cost(offers: Sequence[Offer]) -> int:
        return page.cost(offer.text for offer in offers)

    *roomy, by_name = changes.file_lists(files)
    room, least = limit - page.used, cost(by_name)
    spared = least if least <= min(room, SHORT_LIST) else min(least, room // 3)
    page.fill((offer for offer in essential if offer.section in (STATE, NEXT)), limit - spared)
    room = limit - page.used
    counts = range(1, len(files) + 1)
    count = len(files)
    if least > room:
        count = bisect_right(counts, room, key=lambda count: cost(changes.latest_files(files, count)))
    fullest = (listed for listed in roomy if cost(listed) <= room * 0.6 and count == len(files))
    for offer in next(fullest, None) or changes.latest_files(files, count):
        page.put(offer)
    page.fill(essential, limit)
    return count == len(files)


def _offers(
    material: Material, words: Sequence[Words], rules: Sequence[Rule], files: Sequence[ChangedFile], focus: set[str]
) -> list[Offer]:
    history, project, age, goes_on = material.history, material.project, Ages(material.history), bool(material.kept)
    numbers = {row.number for row in history}
    whole = [*history, *material.kept]
    failed = [failure for failure in failures(whole) if failure.row.number in numbers]
    questions = [question for question in open_questions(whole) if question.number in numbers]
    made = commits(history)
    latest = list(state.latest_words(history, material.beside))
    told = {offer.place[1] for offer in latest}
    problems = list(reasons.problems(failed, age))
    offers = [
        *latest,
        *state.state(history, failed, questions, made, project, goes_on),
        *state.next_steps(history, words, failed, questions, material.todos, goes_on),
        *(Offer(CONSTRAINTS, (0, r.number, f"r{i:05}"), r.item, 5 + age(r.number)) for i, r in enumerate(rules)),
        *story.goal(history, words, tuple(material.titles) == NINE),
        *reasons.users_decisions(history, project, age),
        *reasons.agents_reasons(history, age, told, problems),
        *problems,
        *story.outcomes(history, age, told),
        *story.on_focus(history, focus, age),
        *architecture.commands(history, project),
        *architecture.main_files(history, project, files, age),
        *changes.changes(files, age),
        *changes.commit_list(made, age),
        *inherited(earlier_summary(history)),
    ]
    if material.focus:
        offers.append(Offer(GOAL, (0, 0, ""), f"{FOCUS} {one_line(material.focus, 400)}", 10))
    return offers


def _hits(offer: Offer, focus: set[str]) -> int:
    return hits(focus, f"{offer.place[2]} {offer.text}")


def _focused(offer: Offer, focus: set[str]) -> Offer:
    """What is about the focus comes before everything else that is not essential."""
    count = _hits(offer, focus)
    if not count or offer.worth >= ESSENTIAL:
        return offer
    boosted = offer.worth * (3 + 12 * count / len(focus))
    return replace(offer, worth=max(offer.worth, ESSENTIAL * boosted / (1.5 + boosted)))
