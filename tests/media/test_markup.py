import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.media.text import formulas, markup, word_diff


def shown(text):
    return unescape(re.sub("<[^>]*>", "", markup.markdown(text).html))


@pytest.mark.parametrize(
    "text",
    [
        "Use List<String> here. Then stop.",
        "2*3*4 and (a+b)*c*(d)",
        "$5 or $9",
        "From $5-$9, so $2*3=$<<2*3=6>>6",
        "echo $HOME/$USER",
        "Call __init__ and fill in ____.",
        "#### 72",
        "72.",
        ">>> print(1)",
        "> ) ]",
        r"C:\(x86)\\share",
        "calls[i](x) &amp; [a]()",
        "[1]: https://example.org",
    ],
)
def test_what_only_looks_like_markup_is_shown_as_typed(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    "text",
    [
        r"\(x_1\)",
        "$x$",
        r"$$\frac{a}{b}$$",
        "\\[\na\n- b\n= c\n\\]",
        r"\begin{align*}a&=b\\c&=d\end{align*}",
        "the $n$th",
        "|a|\n|-|\n|$|x|$|",
    ],
)
def test_formulas_are_drawn(text):
    assert len(markup.markdown(text).drawings) == 1


@pytest.mark.parametrize("text", ["`$x$`", "```\n$x$\n```", "    $x$"])
def test_dollars_in_code_are_code(text):
    assert shown(text).strip() == "$x$"


@pytest.mark.parametrize(
    "tex", [r"\nosuchcommand{x}", r"\frac{1}{" * 40 + "2" + "}" * 40, r"\sqrt{" * 200 + "2" + "}" * 200]
)
def test_a_formula_that_cannot_be_drawn_shows_as_its_source(tex):
    assert shown(f"${tex}$") == f"${tex}$"


def test_one_text_has_a_bounded_effort_and_its_later_formulas_show_as_source():
    hard = r"\frac{1}{" * 40 + "2" + "}" * 40
    page = markup.markdown(f"$a$ {f'${hard}$ ' * 100}$b$")
    assert [one.tex for one in page.drawings] == ["a"]
    assert "$b$" in page.html
    assert formulas.draw("b", False)[0]


def test_list_items_keep_their_numbers_and_a_table_loses_no_cell():
    assert '<ol start="7"><li>c' in markup.markdown("1. a\n2. b\n7. c").html
    assert "<table" in markup.markdown("|a|b|\n|-|-|\n|1|2|").html
    assert "surplus" in shown("|a|\n|-|\n|1|surplus|")


def test_code_is_highlighted():
    assert '<span class="keyword">def</span>' in markup.markdown("```python\ndef f(): pass\n```").html


PIECES = [
    "<img src=x>",
    "<a href=x>",
    "](",
    "![",
    "[",
    ")",
    "https://x.y",
    "media:1",
    '"',
    "`",
    "```",
    "$",
    "\n",
    "|",
    "*",
    "1. ",
    "> ",
    "\ue000",
    "0",
    "\ue001",
    "\\",
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_makes_a_link_or_an_image(text):
    assert not re.search(r'<a |<img (?!src="formula:)', markup.markdown(text).html)


def test_differences_go_by_word_and_by_character_in_chinese():
    assert word_diff.between("the red fox", "the grey fox ran") == ([(4, 7)], [(4, 8), (13, 16)])
    assert word_diff.between("我爱北京", "我爱南京") == ([(2, 3)], [(2, 3)])
    long = " ".join(map(str, range(3000)))
    assert word_diff.between(f"{long} a", f"{long} b") == ([(len(long) + 1, len(long) + 2)],) * 2


@pytest.mark.parametrize("text", ["![A lynx](media:ab12)", "![A lynx][Big cat]\n\n[Big cat]: media:ab12"])
def test_only_a_guideline_shows_the_studys_own_images(text):
    assert '<img src="media:ab12">' in markup.markdown(text, guideline=True).html
    assert "<img" not in markup.markdown(text).html
