"""No markup expands past its budget: the text shows raw instead, whole and with the reason."""

import json
import re
from html import unescape

import pytest

from annotator.media.text import budget, formulas, markup, word_diff, worked_examples
from annotator.media.text.markup import Fallback

SHORT_ROWS = "|a" * 300 + "|\n" + "|-" * 300 + "|\n" + "|\n" * 210
COSTLY = {
    "a table of short rows": SHORT_ROWS,
    "small tables": "|a|\n|-|\n|b|\n\n" * 2000,
    "code blocks": "```\na\n```\n" * 3000,
    "nested lists": ("- " * 9 + "a\n\nb\n\n") * 1000,
    "nested quotes": ("> " * 18 + "a\n\n") * 1000,
    "emphasis": "*a* " * 15_000,
    "open brackets": "![" * 30_000,
    "open formulas": "\\(" * 10_000,
    "formulas": "$x$ " * 10_000,
    "backticks": " ".join("`" * length for length in range(1, 600)),
    "a repeated reference": "[a]: https://example.org/" + "x" * 20_000 + "\n\n" + "[a] " * 100,
    "a repeated image": "![](media:abc) " * 1000,
}
GUIDELINE_ONLY = ("a repeated reference", "a repeated image")


def table(rows):
    return "|a" * 10 + "|\n" + "|-" * 10 + "|\n" + ("|b" * 10 + "|\n") * rows


@pytest.mark.parametrize("name", COSTLY)
def test_costly_markup_shows_as_its_whole_source(name):
    page = markup.markdown(COSTLY[name], guideline=name in GUIDELINE_ONLY)
    assert page.fallback is Fallback.TOO_COMPLEX
    assert unescape(re.sub("<[^>]*>", " ", page.html)).split() == COSTLY[name].split()


def test_a_large_ordinary_table_is_drawn_unless_many_texts_share_the_task():
    assert markup.markdown(table(200)).html.count("<td") == 2000
    assert markup.markdown(table(200), share=budget.share_among(27)).fallback is Fallback.TOO_COMPLEX


def test_the_turns_of_a_chat_share_one_budget():
    pages = markup.markdown_parts(("**Short**", table(200), table(200)))
    assert [page.fallback for page in pages] == [Fallback.TOO_COMPLEX] * 3


def test_the_turns_of_a_chat_share_the_effort_for_formulas():
    pages = markup.markdown_parts(("$x^2$ " * 20,) * 100)
    assert len(pages[0].drawings) == 20
    assert not pages[-1].drawings
    assert pages[-1].fallback is Fallback.TOO_MANY_FORMULAS


def test_new_worked_examples_share_one_budget():
    examples = [f"### Worked example R{number}\n\n{table(200)}" for number in range(1, 6)]
    assert "<td" not in worked_examples.news("", "\n\n".join(examples))


def test_a_formula_of_millions_of_pixels_is_not_drawn():
    def matrix(width):
        return rf"\begin{{matrix}}a\hspace{{{width}em}}b" + r"\\a" * 20 + r"\end{matrix}"

    assert formulas.draw(matrix(1), False)[0]
    assert formulas.draw(matrix(1000), False)[0] is None


@pytest.mark.parametrize("code", ["a\n" * 5000, "/*\n" * 5000, " " * 5000 + "int"], ids=["words", "comments", "spaces"])
def test_code_that_makes_lexers_backtrack_keeps_its_text_and_loses_its_colours(code):
    html = markup.code(code, "java").html
    assert "<span" not in html
    assert code.rstrip() in html


def test_code_past_the_budget_has_no_colours():
    blocks = markup.markdown(("```python\n" + "x = 1\n" * 1500 + "```\n") * 10).html.split("<pre")[1:]
    assert "<span" in blocks[0]
    assert "<span" not in blocks[-1]


def test_very_many_lines_share_paragraphs_and_none_is_lost():
    html = markup.plain("a\n" * 100_000).html
    assert html.count("<p") < markup.MAX_LINES + 1000
    assert html.count("<p") + html.count("↵") == 100_001


def test_texts_of_one_repeated_word_do_not_go_to_the_cubic_matcher(monkeypatch):
    monkeypatch.setattr(word_diff, "SequenceMatcher", None)
    second = "a b " * 700
    _, in_second = word_diff.between("a " * 1400, second)
    assert {second[start:end] for start, end in in_second} == {"b"}


def test_references_with_labels_are_drawn_in_a_guideline():
    page = markup.markdown("See [this][rules] and [that][rules].\n\n[rules]: https://example.org", guideline=True)
    assert page.html.count('<a href="https://example.org">') == 2


def test_real_answers_are_drawn_even_among_26_outputs(shared_data):
    answers = [
        tuple(json.loads(line)["choices"][0]["turns"])
        for path in (shared_data / "items" / "mt_bench" / "model_answer").iterdir()
        for line in path.read_text(encoding="utf-8").splitlines()
    ]
    pages = [page for turns in answers for page in markup.markdown_parts(turns, share=budget.share_among(27))]
    assert len(pages) == 960
    assert Fallback.TOO_COMPLEX not in {page.fallback for page in pages}
