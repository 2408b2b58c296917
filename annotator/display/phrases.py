"""Fixed words, such as "Step 3", that whoever shows them translates.

`tr` and `trn` have the names of the window's functions, so that the catalogs collect their texts in the same way.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.base.catalogs import Catalog
from annotator.media.text.markup import Fallback


@dataclass(frozen=True, slots=True)
class Phrase:
    """An English text with the values for its places. One that counts has a plural and a number too."""

    english: str
    values: Mapping[str, object] = field(default_factory=dict)
    plural: str = ""
    number: int = 0

    def template(self, catalog: Catalog) -> str:
        """Return the phrase in a language, with its places unfilled."""
        return catalog.counted(self.english, self.plural, self.number) if self.plural else catalog.text(self.english)


class Wording(NamedTuple):
    """How a viewer writes a phrase as plain text, and as HTML."""

    text: Callable[[Phrase], str]
    html: Callable[[Phrase], str]


def tr(english: str, /, **values: object) -> Phrase:
    """Return a text to translate, with the values for its named places."""
    return Phrase(english, values)


def trn(singular: str, plural: str, number: int, /) -> Phrase:
    """Return a text to translate in the plural form for a number. `{n}` stands for the number."""
    return Phrase(singular, {"n": f"{number:,}"}, plural, number)


def of_fallback(fallback: Fallback) -> Phrase:
    """Tell the reader why a text is not formatted."""
    return {
        Fallback.TOO_COMPLEX: tr("Shown as raw text: it is too long or too complex to format."),
        Fallback.WOULD_LOSE_TEXT: tr("Shown as raw text: formatting would hide part of it."),
        Fallback.TOO_MANY_FORMULAS: tr("Later formulas are shown as raw text: there are too many to draw."),
    }[fallback]
