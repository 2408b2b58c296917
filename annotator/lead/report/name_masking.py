"""Keeps the names of raters and experts, and private data, out of a report, also where someone typed them in."""

from collections.abc import Iterable, Mapping
from unicodedata import normalize

from annotator.lead.checks import pii_masking
from annotator.lead.checks.pii_masking import Secret, SecretFinder
from annotator.lead.core.redaction.person_names import NameFinder

WITHHELD = "[name]"
ABOUT_A_PERSON = "Not printed, since it names a person."


class ReportNameMasker:
    """Masks text for a report. Indexing it with a person's name gives their pseudonym."""

    def __init__(
        self, pseudonyms: Mapping[str, str], people: Iterable[str] = (), secrets: Iterable[Secret] = ()
    ) -> None:
        """Take the pseudonyms by real name, any further `people`, and the `secrets` that stand in the items."""
        self._pseudonyms = pseudonyms
        self._names = NameFinder([*pseudonyms, *people])
        self._secrets = SecretFinder(secrets)

    def __getitem__(self, name: str) -> str:
        return self._pseudonyms.get(name, WITHHELD)

    def text(self, text: str, label: str = "") -> str:
        """Mask names and private data. A pseudonym in place of a name would tell which rater an author is."""
        return self._names.replace(self._secrets.mask_all(normalize("NFC", text), label), WITHHELD)

    def reason(self, text: str) -> str:
        """Return a reason for an exclusion or a look, unless it is about a person."""
        return ABOUT_A_PERSON if self._names.find(text) else self.text(text)

    def file(self, name: str) -> str:
        """Mask a file's or a column's name, where a name has no capital to tell it from a word."""
        return self._names.replace_every(self._secrets.mask_all(normalize("NFC", name)), WITHHELD)

    def signed(self, text: str) -> str:
        """Mask only the keys in a fact such as the contact, whose names and addresses are meant to be published."""
        return pii_masking.masked(text, self._secrets.keys_in(text), pii_masking.label_mask)
