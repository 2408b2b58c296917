"""Finds raters by name."""

import unicodedata

from annotator.base.errors import InputError
from annotator.base.words import quoted, suggestion
from annotator.model.tasks import Rater, RaterKind
from annotator.model.values import storable
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import seats

MAX_NAME = 200


def check_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip() or len(name) > MAX_NAME or not storable(name) or "\n" in name:
        raise InputError(f"{quoted(name)} cannot be a person's name. Give one line of up to {MAX_NAME} characters.")
    return unicodedata.normalize("NFC", name.strip())


def find(file: File, name: str) -> Rater | None:
    """Names that differ in case alone are one person: as two, they would count as agreeing with each other.

    A seat is also found by the name that the lead noted for it.
    """
    wanted = check_name(name).casefold()
    known = open_half.raters(file)
    if found := next((rater for rater in known if rater.name.casefold() == wanted), None):
        return found
    seated = {row.rater for row in seats.every(file).values() if row.person.casefold() == wanted}
    return next((rater for rater in known if rater.id in seated), None)


def ensure(file: File, name: str) -> Rater:
    """A person. A judge or a benchmark is never given a rater's or an expert's work."""
    found = find(file, name) or open_half.add_rater(file, check_name(name))
    if found.kind is not RaterKind.PERSON:
        raise InputError(
            f"{quoted(found.name)} is a {found.kind} here, and never counts as a person. Give another name."
        )
    return found


def of_kind(file: File, name: str, kind: RaterKind) -> Rater:
    """A judge or a benchmark never shares a name with a person, as whom it would be counted."""
    found = find(file, name) or open_half.add_rater(file, check_name(name), kind)
    if found.kind is not kind:
        raise InputError(f"{quoted(name)} is a {found.kind} in this study, and a {kind} here. Rename one of them.")
    return found


def named(file: File, name: str) -> Rater:
    if found := find(file, name):
        return found
    known = [rater.name for rater in open_half.raters(file)]
    cure = suggestion(name, known) if known else "Name the raters with `annotator assign --raters` first."
    raise InputError(f"{file.path} has no rater {quoted(name)}. {cure}")
