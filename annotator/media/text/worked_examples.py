"""Finds, adds and removes the worked examples in a guideline's Markdown, and shows a rater the new ones."""

import re

from annotator.media.text import markup

_SECTION = "## Worked examples"
# Code is matched too, so that a heading inside it is passed over.
_EDGE = re.compile(
    r"^ {0,3}(?P<fence>```+|~~~+)(?s:.*?)^ {0,3}(?P=fence)"
    r"|^#{1,3} (?:Worked example R(?P<number>\d{1,9}))?|(?<=\n\n)(?P<rule>---$\n*)",
    re.MULTILINE,
)


def _places(text: str) -> dict[int, slice]:
    """An example runs from its heading through its closing rule, or up to a heading that is not below its own."""
    edges = [found for found in _EDGE.finditer(text) if not found["fence"]]
    ends = [*(found.end() if found["rule"] else found.start() for found in edges[1:]), len(text)]
    return {
        int(found["number"]): slice(found.start(), end)
        for found, end in zip(edges, ends, strict=False)
        if found["number"]
    }


def found_in(text: str) -> dict[int, str]:
    """The examples by their numbers, as the lead may have reworded them."""
    return {number: text[place].rstrip() for number, place in _places(text).items()}


def added(text: str, *examples: str) -> str:
    """They follow the last example, or else begin a section at the end."""
    if not examples:
        return text
    new = "\n\n".join(examples)
    end = max((place.stop for place in _places(text).values()), default=None)
    if end is not None:
        return f"{text[:end].rstrip()}\n\n{new}\n" + f"\n{text[end:]}" * bool(text[end:])
    heading = "" if text.rstrip().endswith(_SECTION) else f"{_SECTION}\n\n"
    return f"{text.rstrip()}\n\n{heading}{new}\n".lstrip("\n")


def without(text: str, *numbers: int) -> str:
    for number in numbers:
        if place := _places(text).get(number):
            text = text[: place.start] + text[place.stop :]
            text = text.rstrip().removesuffix(_SECTION).rstrip() + "\n"
    return text


def news(old: str, new: str) -> str:
    """What changed, as HTML. A new example is shown as it reads, since its source would hide its images."""
    before = found_in(old)
    now = found_in(new)
    # One in which the lead has written formulas needs its drawings, so it stays among the changed words.
    new_examples = {number: text for number, text in now.items() if number not in before}
    pages = dict(zip(new_examples, markup.markdown_parts(tuple(new_examples.values()), guideline=True), strict=True))
    fresh = {number: page.html for number, page in pages.items() if not page.drawings}
    new = without(new, *fresh)
    return markup.changes(old.rstrip(), new.rstrip(), whole=False).html + "".join(fresh.values()).removesuffix("<hr>")
