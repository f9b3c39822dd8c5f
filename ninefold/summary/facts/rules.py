"""The standing rules among the person's words. A request, a question or a one-off approval is none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ninefold.summary.facts.prose import is_machine_text, is_question, sentences
from ninefold.summary.facts.words import Words

PASTE = 2_000
LONGEST_RULE = 400
_OPENING = r"(?:^|[,;:(] ?|\s[-–—] |\b(?:and|but|please|pls|also|just|so|oh|btw|ok|let['’]?s) )\**"
_COMMAND = re.compile(
    rf"(?i){_OPENING}(?:never(?! ?mind)|always|(?:do not|don['’]?t)(?! (?:know|think|see|understand|worry|get|have"
    r"|remember|care|mind|we|you|they)\b)|avoid|only (?:use|ever|edit|change|touch|run|commit)|prefer|stick (?:to|with)"
    r"|stop \w+ing|remember(?: to| that|:|,)|under no circumstances|keep \S+(?: \S+){0,4} (?:as is|unchanged|intact"
    r"|compatible|stable|short|simple|minimal|under|below)|leave \S+(?: \S+){0,4} (?:alone|untouched|as is))(?!\w)"
    r"|^\W*(?:rules?|important|constraints?|conventions?)\W*:\s*\w"
)
_STANDING = re.compile(
    r"(?i)\b(?:from now on|going forward|in (?:the )?future,|at all times|must(?! (?:be (?:a|an|some\w*)|have been)\b)"
    r"|mustn['’]t|(?:should|shall|to|we|you) (?:never|always)|(?:we|you) (?:should not|shouldn['’]?t)"
    r"|(?:i|we) (?:do not|don['’]?t) want|(?:i|we)(?:'d| would)? prefer(?! (?:that|this|it)\W*$)"
    r"|not allowed|forbidden|off[- ]limits"
    r"|without (?:asking|my (?:approval|permission))|(?:run|ask)\b.{0,60} (?:before|after) (?:every|each|you|"
    r"commit\w*|push\w*)"
    r"|whenever you|every time you"
    r"|(?:make sure|ensure)\b.{0,60}\b(?:not|never|always|every|before))\b"
    rf"|{_OPENING}(?:use [^,;]{{1,50}},? (?:not|never|instead of|rather than|everywhere|for (?:all|every\w*))\b"
    r"|(?:reply|answer|respond|write|speak)\b[^,;]{0,30} in (?:english|chinese|japanese|german|french|spanish))"
    r"|^(?:please )?use (?!(?:it|that|this|option)\b)\w.{0,70}$"
    r"|^no (?!i\b|we\b|you\b|it|that|th[ei]|need|problem|worr|idea|wait|just|let|go\b|no\b|not\b|but\b|luck|change)"
    r"(?:[\w-]+ ?){1,4}(?:[.!,]|$|in\b)"
)
_CJK_RULE = re.compile(
    r"(?<!要)不要(?![でなだ紧])|(?:^|[，,、\s请也先就都万])别(?![的人处])|禁止|严禁|嚴禁|必须|必須|务必|務必|一定要|永远|永遠|始终|一律"
    r"|(?:以后|以後|今后)[^，。]{0,12}[都请要用]|不准(?!确)|不许|不允许|不得(?!不)|请勿|切勿|记住|记得|只能用|只用|统一[使用]|每次[^。]{0,20}都要"
    r"|[请用]用?(?:中文|英文)(?:回|写|交流)|ないで(?!す|しょ)|必ず(?!しも)|(?<![非正異通日])常に|絶対に?|今後は|[てで]は(?:いけ|なら|だめ|ダメ)|ないこと"
    r"|ないように(?:して|。|$)|(?:する|使う|書く|守る)こと(?:。|$)|厳禁|避けて|統一して|(?:日本語|英語)で(?:回答|返答|答え|書い)"
)
_ONE_OFF = re.compile(
    r"(?i)\b(?:this (?:one )?time|this once|just once|go ahead|you (?:can|may) (?:now )?(?:commit|push|merge|delete)"
    r"|but just|^(?:can|could) you)\b"
    r"|这次|這次|这一次|今回(?:だけ|は|のみ)"
)
_LASTING = re.compile(
    r"(?i)\b(?:never|always|from now on|going forward|in (?:the )?future)\b|以后|今后|永远|今後|次から"
)


@dataclass(frozen=True)
class Rule:
    number: int
    text: str  # One sentence, word for word.

    @property
    def item(self) -> str:
        return f"- #{self.number} “{self.text}”"


def standing_rules(words: Sequence[Words]) -> list[Rule]:
    """Oldest first, each once."""
    rules: dict[str, Rule] = {}
    for message in words:
        for sentence in _rules_in(message.text):
            rules.setdefault(sentence.lower(), Rule(message.number, sentence))
    return list(rules.values())


@lru_cache(maxsize=4_000)
def _rules_in(message: str) -> tuple[str, ...]:
    return tuple(sentence for sentence in sentences(message) if _is_rule(sentence, len(message) > PASTE))


def _is_rule(sentence: str, pasted: bool) -> bool:
    if not 4 <= len(sentence) <= LONGEST_RULE or is_question(sentence) or is_machine_text(sentence):
        return False
    if _ONE_OFF.search(sentence) and not _LASTING.search(sentence):
        return False
    if not sentence.isascii() and _CJK_RULE.search(sentence):
        return True
    # A pasted document is full of "must" and "should"; only what is put as an order counts there.
    return bool(_COMMAND.match(sentence) if pasted else _COMMAND.search(sentence) or _STANDING.search(sentence))
