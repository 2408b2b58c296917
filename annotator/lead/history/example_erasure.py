"""Takes what is erased out of every version of the guideline, where it stands as a worked example."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from annotator.base.words import listed
from annotator.lead.core.examples import markdown
from annotator.model.history import ERASED
from annotator.store import contents, open_half
from annotator.store.file import File
from annotator.store.key import erasure_queries
from annotator.store.key.erasure_queries import ErasedWork

_TELLING = 20  # Characters. A shorter text may stand in a guideline by chance.


@dataclass(frozen=True, slots=True)
class Examples:
    numbers: Sequence[int]
    quotations: Sequence[str] = ()  # Whole texts of the items, which the lead has copied in.

    @classmethod
    def of_rulings(cls, file: File, work: ErasedWork) -> Self:
        return cls(erasure_queries.examples_of_rulings(file, work))

    @classmethod
    def of_items(cls, file: File, items: Sequence[int], held: Sequence[int]) -> Self:
        numbers = erasure_queries.examples_of_items(file, items)
        rest = "\n".join(markdown.without(text, *numbers) for text in erasure_queries.guideline_texts(file))
        bodies = (contents.body(file, content) for content in held)
        parts = (part for body in bodies for part in (body.values() if isinstance(body, dict) else [body]))
        texts = {part.strip() for part in parts if isinstance(part, str) and len(part.strip()) >= _TELLING}
        own = [text for text in texts if text in rest and not erasure_queries.shown_elsewhere(file, text, held)]
        return cls(numbers, sorted(own, key=len, reverse=True))

    def without(self, text: str) -> str:
        text = markdown.without(text, *self.numbers)
        for quotation in self.quotations:
            text = text.replace(quotation, ERASED)
        return text

    def shown_in(self, file: File) -> bool:
        """In the study, or in a packet."""
        return any(self.without(one.text) != one.text for one in open_half.guidelines(file))

    def effects(self, texts: Sequence[str]) -> Iterator[str]:
        found = {number for text in texts for number in markdown.found_in(text)}
        if going := [f"R{number}" for number in self.numbers if number in found]:
            yield f"Worked examples that leave every version of the guideline: {listed(going)}."
        if lost := [f"R{number}" for number in self.numbers if number not in found]:
            yield f"Worked examples whose headings are gone: {listed(lost)}. Look for their words in the guideline."
