"""Names for people in whatever is published. They stay the same as others join or are erased."""

from collections.abc import Iterable, Mapping

from annotator.model.tasks import RaterKind
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import ledger

_DIGITS = 5


def _drawn(keys: Mapping[str, str], secret: bytes, role: str) -> dict[str, str]:
    found: dict[str, str] = {}
    taken: set[str] = set()
    for name, key in keys.items():
        digits = f"{ledger.derive(secret, f'pseudonym {key}'):064x}"
        length = _DIGITS
        while digits[:length] in taken:  # Whoever came later gets the longer one.
            length += 1
        taken.add(digits[:length])
        found[name] = f"{role}-{digits[:length]}"
    return found


def of_study(file: File, role: str = "rater") -> dict[str, str]:
    """By real name, such as "rater-3f9a1". With the role "expert", a person has the same digits. Judges keep theirs."""
    everyone = open_half.raters(file)
    people = {one.name: one.id for one in everyone if one.kind is RaterKind.PERSON}
    return {one.name: one.name for one in everyone} | _drawn(people, ledger.seed(file), role)


def of_names(names: Iterable[str], secret: bytes) -> dict[str, str]:
    """For a plain table. The secret is something that readers lack, such as the table's own bytes."""
    return _drawn({name: name for name in sorted(set(names))}, secret, "rater")
