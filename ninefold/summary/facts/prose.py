"""Reads prose in English, Chinese and Japanese: its sentences and its telling words."""

import re

from ninefold.text import one_line, quote

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
LONGEST_READ = 24_000
CHOICE = re.compile(
    r"(?i)\b(?:decided|chose|opted|going with|go with|settled on|trade-?off|ruled out|(?:was|were|I|we) rejected"
    r"|(?:won't|wouldn't) work|downside|on purpose|(?:I|we|is|are|was|were) (?:deliberately|intentionally)"
    r"|by design|I(?:'d| would)? recommend"
    r"|my recommendation|(?:better|best|simplest|cleanest|safest|right) (?:approach|option|way|fix)"
    r"|(?:not|isn't) worth|overkill)\b"
    r"|决定|決定|选择了|選擇了|采用|改用|而不是|而非|放弃|建议|ではなく|代わりに|採用|ことにし|見送|方針|却下"
)
CAUSE = re.compile(
    r"(?i)\b(?:root cause(?= is| was| of| chain|:)|caused by"
    r"|the (?:real |actual |main )?(?:issue|problem|bug|cause|reason) (?:is|was)"
    r"|the fix (?:is|was) to|(?:fail|crash|break|hang)(?:s|es|ed|ing)? (?:because|since|due)|turns out"
    r"|(?:likely|probably|happens|happened|this is|that's) because)\b"
    r"|原因|根因|导致|问题在于|问题是|問題は|せいで"
)
_CHATTER = re.compile(
    r"(?i)(?:(?:(?:good|great) (?:catch|point|question|idea|call|observation)|perfect|great|excellent|good|done|sure"
    r"|ok(?:ay)?|right|yes|got it|i see|understood|thanks|summary|exactly|absolutely"
    r"|you're (?:absolutely )?right)\b\W*+)++"
    r"|now i (?:see|understand|have).{0,40}|i (?:can )?see the \w+(?: now)?\W*"
    r"|here(?:'s| is| are) (?:a|the|what) .{0,50}"
    r"|let me (?:know|(?:\w+ ){1,4}summary|summari[sz]e).*|(?:好的|明白了?|完成|了解(?:しました)?|承知しました)\W*"
)
_LOOKING = re.compile(
    r"(?i)\b(?:let me|let's|i['’]ll|i need to) (?:\w+ )?(?:check|look|read|see|verify|run|search|find|try)\b"
    r"|\b(?:i['’]m|^now) (?:\w+ )?(?:check|look|read|verify|r?e?runn|search|inspect|pull|wait|review|compar|validat)ing"
)
_DECORATION = re.compile(r"\*\*|\[([^\[\]\n]{1,200})\]\([^()\n]{1,400}\)|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f? ?")
_MACHINE_TEXT = re.compile(
    r"(?i)^\W{0,9}(?:error|warning|fatal|panic|\w{1,60}Error)\b|^\S{0,200}\.\w{1,4}:\d+"
    r"|^(?://|/\*|[$!] |[⏺⎿❯]|===|--- [A-Z]|\"\w+\":)|[{};]$"
)
_MEANINGFUL = "✅❌✓✗⚠"
_STRAIGHT = str.maketrans("“”", '""')
_FENCED = re.compile(r"(?ms)^[ \t]*```.*?(?:^[ \t]*```|\Z)")
_WRAPPED = re.compile(r"\n(?<=[^\n]{60}[a-z,—]\n) *(?=[a-z])")
_LIST_MARK = re.compile(r"^(?:[-*•+]|\d{1,3}[.)、]|#{1,6})\s+")
_BOUNDARY = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!etc\.)\s+|(?<=[。！？])(?![”」）])\s*")
_WORD = re.compile(rf"[{CJK}]+|[^\W{CJK}]+")
_IS_CJK = re.compile(f"[{CJK}]")
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """the and for are was were that this these those with from have has had you your our can could would should
        will shall what when where which why how who also just then than there here into about please let lets its
        but all any some does did don doesn isn not now yes yeah okay sure thanks thank good great ahead continue
        again too they them been being more one out get want think maybe like need make way looks sounds""",
    )
)


def ends(text: str, limit: int = LONGEST_READ) -> str:
    """What matters in a huge text is at its start or its end."""
    return text if len(text) <= limit else f"{text[: limit // 2]}…\n…{text[-limit // 2 :]}"


def paragraphs(text: str) -> list[list[str]]:
    """The sentences of each line, word for word, without code blocks, tables, quoted lines and list marks."""
    lines = (line.strip() for line in _WRAPPED.sub(" ", _FENCED.sub("", ends(text))).splitlines())
    prose = (_LIST_MARK.sub("", line) for line in lines if not line.startswith(("|", ">")))
    return [parts for line in prose if (parts := [part for part in _BOUNDARY.split(line) if _WORD.search(part)])]


def sentences(text: str) -> list[str]:
    return [sentence for paragraph in paragraphs(text) for sentence in paragraph]


def plain(text: str) -> str:
    """Without bold marks, the addresses of links and ornamental emoji."""
    return _DECORATION.sub(lambda hit: hit[0] if hit[0][0] in _MEANINGFUL else hit[1] or "", ends(text))


def hits(words: set[str], text: str) -> int:
    """How many of these keywords a text holds, also inside longer names."""
    return sum(map(text.lower().__contains__, words)) if words else 0


def keywords(text: str) -> set[str]:
    """The words that tell one text from another: stems, and pairs of characters where there are no spaces."""
    found: set[str] = set()
    for word in _WORD.findall(ends(text).lower()):
        if _IS_CJK.match(word):
            found.update(word[index : index + 2] for index in range(len(word) - 1))
        elif len(word) > 2 and word not in _COMMON:
            found.add(word.removesuffix("ing").removesuffix("ed").removesuffix("s").removesuffix("e"))
    return found


def width(text: str) -> int:
    """Its length, as if it were written in English."""
    return len(text) if text.isascii() else len(text) + 2 * len(_IS_CJK.findall(text[:LONGEST_READ]))


def is_question(sentence: str) -> bool:
    return sentence.rstrip("*_)） ").endswith(("?", "？", "ますか。", "でしょうか。", "吗", "吗。"))


def is_machine_text(sentence: str) -> bool:
    """Whether it looks pasted from a log, a terminal or code."""
    return bool(_MACHINE_TEXT.search(sentence))


def is_chatter(sentence: str) -> bool:
    return len(sentence) < 120 and bool(_CHATTER.fullmatch(sentence.strip("*")))


def is_filler(sentence: str) -> bool:
    """A question, a pleasantry or "let me look"."""
    return is_chatter(sentence) or is_question(sentence) or bool(_LOOKING.search(sentence))


def states(sentence: str) -> bool:
    return width(sentence) > 35 and not is_filler(sentence)


def straight(text: str) -> str:
    return text.translate(_STRAIGHT) if not text.isascii() else text


def excerpt(text: str, limit: int = 200) -> str:
    """On one line and in quotation marks that it cannot close, so that it can pass for nothing but a quote."""
    return f"“{straight(one_line(text, limit))}”"


def quoted_start(text: str, limit: int) -> str:
    """As many whole lines as fit, under quote marks."""
    text = text.strip()
    if len(text) > limit:
        lines = text[:limit].rpartition("\n")[0]
        text = f"{lines if len(lines) > limit // 2 else text[:limit]} …"
    return quote("\n".join(line for line in text.splitlines() if line.strip()))
