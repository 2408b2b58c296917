"""Every version of the guideline, with its media, and with nothing of the items that must not show."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from annotator.lead.core.examples import markdown
from annotator.lead.history.example_erasure import Examples
from annotator.lead.release.redaction import Redactor
from annotator.model.releases import TextPlace
from annotator.model.tasks import MEDIA_LINK
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import erasure_queries

_LEFT_OUT = "[left out]"
_LINK = re.compile(rf"(\]\(|\]: ){MEDIA_LINK}(\w+)")


@dataclass(frozen=True, slots=True)
class GuidelineFiles:
    files: dict[str, str]  # By name. They lie at the top of the folder, so that their links are those of the tables.
    version: int
    cut: bool  # Whether examples or quotations were taken out.
    scrubbed: bool
    unfound: list[int]  # Worked examples of hidden items whose headings are gone.


def of(file: File, hidden: Sequence[int], redactor: Redactor, medium: Callable[[str], str]) -> GuidelineFiles:
    """`hidden` are the items that are excluded or withheld, and `medium` takes one in and gives its path."""
    held = erasure_queries.contents_of(file, hidden)
    examples = Examples.of_items(file, hidden, held)
    barred = erasure_queries.media_of(file, held)
    versions = open_half.guidelines(file)
    files = {}
    cut = scrubbed = False
    for one in versions:
        text = markdown.without(one.text, *examples.numbers)
        for quotation in examples.quotations:
            text = text.replace(quotation, _LEFT_OUT)
        text = _LINK.sub(lambda link: f"{link[1]}#left-out" if link[2] in barred else link[0], text)
        clean = redactor.prose(text, TextPlace.GUIDELINE)
        cut = cut or text != one.text
        scrubbed = scrubbed or clean != text
        name = "guideline.md" if one is versions[-1] else f"guideline-v{one.version}.md"
        files[name] = _LINK.sub(lambda link: link[1] + medium(link[2]), clean)
    found = {number for text in erasure_queries.guideline_texts(file) for number in markdown.found_in(text)}
    return GuidelineFiles(
        files, versions[-1].version, cut, scrubbed, [one for one in examples.numbers if one not in found]
    )
