"""Reads prose in English, Chinese and Japanese: its sentences, its telling words and its gist."""

import re

from ninefold.text import one_line

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
LONGEST_READ = 24_000
REASON = re.compile(
    r"(?i)\b(?:because|instead of|rather than|so that|decided|decision|chose|opted|going with|go with|settled on"
    r"|trade-?off|rejected|ruled out|won't work|wouldn't work|downside|on purpose|deliberately|intentionally"
    r"|by design|recommend|(?:better|best|simplest|cleanest|safest|right) (?:approach|option|way|fix)|not worth)\b"
    r"|因为|因為|由于|决定|決定|选择|選擇|采用|改用|而不是|而非|放弃|不采用|为了|建议"
    r"|ため|なので|理由|ではなく|代わりに|採用|ことにし|見送|方針|却下"
)
CAUSE = re.compile(
    r"(?i)\b(?:root cause|caused by|the (?:real |actual |main )?(?:issue|problem|bug|cause|reason) (?:is|was)"
    r"|the fix (?:is|was) to"
    r"|fail(?:s|ed|ing)? (?:because|since|due)|due to|turns out)\b|原因|根因|导致|问题在于|问题是|問題は|せいで"
)
_CAVEAT = re.compile(
    r"(?i)\b(?:but|however|still|not yet|remain\w*|note|cannot|can't|unless|only)\b|但|还没|注意|ただし|まだ"
)
_CHATTER = re.compile(
    r"(?i)(?:(?:perfect|great|excellent|good|done|ok(?:ay)?|sure|right|yes|got it|i see|understood|thanks|summary"
    r"|(?:good|great) (?:catch|point|question|idea|call)|you're (?:absolutely )?right|now i (?:see|understand).{0,25}"
    r"|here(?:'s| is| are) (?:a |the |what ).{0,40}"
    r"|let me know .*|好的|明白了?|完成|了解(?:しました)?|承知しました)\W*)+"
)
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


def sentences(text: str) -> list[str]:
    """Word for word, without code blocks, tables, quoted lines and list marks."""
    lines = (line.strip() for line in _WRAPPED.sub(" ", _FENCED.sub("", ends(text))).splitlines())
    prose = (_LIST_MARK.sub("", line) for line in lines if not line.startswith(("|", ">")))
    return [part for line in prose for part in _BOUNDARY.split(line) if _WORD.search(part)]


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


def is_chatter(sentence: str) -> bool:
    return len(sentence) < 120 and bool(_CHATTER.fullmatch(sentence.strip("*")))


def excerpt(text: str, limit: int = 200) -> str:
    """On one line and in quotation marks, so that it can pass for nothing but a quote."""
    return f"“{one_line(text, limit)}”"


def gist(text: str, limit: int) -> str:
    """The sentences of a reply that say most, in their order, with a mark where some are left out."""
    parts = [one_line(part.replace("**", ""), limit) for part in sentences(text)]
    telling = [index for index, part in enumerate(parts) if not is_chatter(part)]

    def worth(index: int) -> float:
        part = parts[index]
        cues = 2 * bool(REASON.search(part) or CAUSE.search(part)) + bool(_CAVEAT.search(part)) + ("`" in part) / 2
        return cues + 3 / (1 + index - telling[0]) - 2 * _is_label(part)

    chosen: list[int] = []
    for index in sorted(telling, key=worth, reverse=True):
        if width(parts[index]) <= limit or not chosen:
            chosen.append(index)
            limit -= width(parts[index]) + 3
        if limit < 40:
            break
    # A heading whose text was left out says nothing.
    kept = [i for i in sorted(chosen) if i + 1 in chosen or not _is_label(parts[i])]
    return " … ".join(parts[index] for index in kept or sorted(chosen))


def _is_label(sentence: str) -> bool:
    return sentence.endswith((":", "：")) or width(sentence) < (20 if sentence[-1] in ".!。" else 45)
