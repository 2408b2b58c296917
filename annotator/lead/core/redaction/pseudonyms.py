"""Names for people in whatever is published. They stay the same as others join or are erased."""

from collections.abc import Iterable, Mapping

from annotator.model.tasks import RaterKind
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import ledger

_DIGITS = 5


def _drawn(keys: Mapping[str, str], secret: bytes, role: str) -> dict[str, str]:
    """Derive a pseudonym for each name from its key."""
    pseudonyms: dict[str, str] = {}
    taken: set[str] = set()
    for name, key in keys.items():
        digits = f"{ledger.derive(secret, f'pseudonym {key}'):064x}"
        length = _DIGITS
        while digits[:length] in taken:  # Whoever came later gets the longer one.
            length += 1
        taken.add(digits[:length])
        pseudonyms[name] = f"{role}-{digits[:length]}"
    return pseudonyms


def of_study(file: File, role: str = "rater") -> dict[str, str]:
    """Return a pseudonym, such as "rater-3f9a1", by real name.

    A person has the same digits in each role. Judges keep their names.
    """
    everyone = open_half.raters(file)
    people = {rater.name: rater.id for rater in everyone if rater.kind is RaterKind.PERSON}
    return {rater.name: rater.name for rater in everyone} | _drawn(people, ledger.seed(file), role)


def of_names(names: Iterable[str], secret: bytes) -> dict[str, str]:
    """Return pseudonyms for a plain table. The secret is something that readers lack, such as the table's bytes."""
    return _drawn({name: name for name in sorted(set(names))}, secret, "rater")
