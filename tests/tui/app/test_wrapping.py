from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from tui.app.spans import wrapped


def lines(text, width):
    return ["".join(part for part, _ in line) for line in wrapped([(text, "")], width)]


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab  金额，。é-", max_size=200), st.integers(8, 40))
def test_every_character_shows_once_within_the_width(text, width):
    shown = lines(text, width)
    assert "".join(shown) == text
    assert all(cell_len(line.rstrip(" ")) <= width for line in shown)


def test_chinese_fills_its_lines_and_keeps_punctuation_off_their_starts():
    assert lines("#1 结账时金额偶尔差一分，请找出原因", 12) == ["#1 结账时金", "额偶尔差一", "分，请找出原", "因"]
