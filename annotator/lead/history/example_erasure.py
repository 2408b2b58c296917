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

_SHORTEST_QUOTATION = 20  # Characters. A shorter text may stand in a guideline by chance.


@dataclass(frozen=True, slots=True)
class Examples:
    """The worked examples and quotations that must leave the guideline."""

    numbers: Sequence[int]
    quotations: Sequence[str] = ()  # Whole texts of the items, which the lead has copied in.

    @classmethod
    def of_rulings(cls, file: File, work: ErasedWork) -> Self:
        """Find the examples that were made of the rulings in some erased work."""
        return cls(erasure_queries.examples_of_rulings(file, work))

    @classmethod
    def of_items(cls, file: File, items: Sequence[int], content_ids: Sequence[int]) -> Self:
        """Find the examples of some items, and those of their texts that the guideline quotes and no other item has."""
        numbers = erasure_queries.examples_of_items(file, items)
        rest = "\n".join(markdown.without(text, *numbers) for text in erasure_queries.guideline_texts(file))
        bodies = (contents.body(file, content) for content in content_ids)
        parts = (part for body in bodies for part in (body.values() if isinstance(body, dict) else [body]))
        texts = {part.strip() for part in parts if isinstance(part, str) and len(part.strip()) >= _SHORTEST_QUOTATION}
        quotations = [
            text for text in texts if text in rest and not erasure_queries.shown_elsewhere(file, text, content_ids)
        ]
        return cls(numbers, sorted(quotations, key=len, reverse=True))

    def without(self, text: str) -> str:
        """Return a guideline's text with these examples and quotations taken out."""
        text = markdown.without(text, *self.numbers)
        for quotation in self.quotations:
            text = text.replace(quotation, ERASED)
        return text

    def shown_in(self, file: File) -> bool:
        """Tell whether any version of the guideline in a study or a packet shows one of them."""
        return any(self.without(version.text) != version.text for version in open_half.guidelines(file))

    def effects(self, texts: Sequence[str]) -> Iterator[str]:
        """Say which examples leave the guideline, and which cannot be found in it."""
        headed = {number for text in texts for number in markdown.found_in(text)}
        if leaving := [f"R{number}" for number in self.numbers if number in headed]:
            yield f"Worked examples that leave every version of the guideline: {listed(leaving)}."
        if lost := [f"R{number}" for number in self.numbers if number not in headed]:
            yield f"Worked examples whose headings are gone: {listed(lost)}. Look for their words in the guideline."
