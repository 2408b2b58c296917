"""Every version of the guideline, with its media, and with nothing of the items that must not show."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from annotator.model.releases import Place
from annotator.model.tasks import MEDIA_LINK
from annotator.results.release.redaction import Redactor
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import erasing
from annotator.workflow import example_text
from annotator.workflow.unteaching import Examples

_LEFT_OUT = "[left out]"
_LINK = re.compile(rf"(\]\(|\]: ){MEDIA_LINK}(\w+)")


@dataclass(frozen=True, slots=True)
class Guide:
    files: dict[str, str]  # By name. They lie at the top of the folder, so that their links are those of the tables.
    version: int
    cut: bool  # Whether examples or quotations were taken out.
    scrubbed: bool
    unfound: list[int]  # Worked examples of hidden items whose headings are gone.


def of(file: File, hidden: Sequence[int], redactor: Redactor, medium: Callable[[str], str]) -> Guide:
    """`hidden` are the items that are excluded or withheld, and `medium` takes one in and gives its path."""
    held = erasing.contents_of(file, hidden)
    examples, barred = Examples.of_items(file, hidden, held), erasing.media_of(file, held)
    versions, files = open_half.guidelines(file), {}
    cut = scrubbed = False
    for one in versions:
        text = example_text.without(one.text, *examples.numbers)
        for quotation in examples.quotations:
            text = text.replace(quotation, _LEFT_OUT)
        text = _LINK.sub(lambda link: f"{link[1]}#left-out" if link[2] in barred else link[0], text)
        clean = redactor.prose(text, Place.GUIDELINE)
        cut, scrubbed = cut or text != one.text, scrubbed or clean != text
        name = "guideline.md" if one is versions[-1] else f"guideline-v{one.version}.md"
        files[name] = _LINK.sub(lambda link: link[1] + medium(link[2]), clean)
    found = {number for text in erasing.guideline_texts(file) for number in example_text.found_in(text)}
    return Guide(files, versions[-1].version, cut, scrubbed, [one for one in examples.numbers if one not in found])
