"""Finds raters by name."""

import unicodedata

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import quoted, suggestion
from annotator.model.tasks import Rater, RaterKind
from annotator.model.values import storable
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import seats

MAX_NAME = 200


def check_name(name: object) -> str:
    """Return a name trimmed and normalised, or refuse one that cannot be a person's."""
    if not isinstance(name, str) or not name.strip() or len(name) > MAX_NAME or not storable(name) or "\n" in name:
        raise InputError(f"{quoted(name)} cannot be a person's name. Give one line of up to {MAX_NAME} characters.")
    return unicodedata.normalize("NFC", name.strip())


def find(file: File, name: str) -> Rater | None:
    """Return the rater with this name, or the seat for which the lead noted it.

    Names that differ in case alone are one person: as two, they would count as agreeing with each other.
    """
    wanted = check_name(name).casefold()
    known = open_half.raters(file)
    if named_rater := next((rater for rater in known if rater.name.casefold() == wanted), None):
        return named_rater
    seated = {row.rater for row in seats.every(file).values() if row.person.casefold() == wanted}
    return next((rater for rater in known if rater.id in seated), None)


def ensure(file: File, name: str) -> Rater:
    """Find or add a person. A judge or a benchmark is refused, since it never gets a rater's or an expert's work."""
    rater = find(file, name) or open_half.add_rater(file, check_name(name))
    if rater.kind is not RaterKind.PERSON:
        raise InputError(
            f"{quoted(rater.name)} is a {rater.kind} here, and never counts as a person. Give another name."
        )
    return rater


def of_kind(file: File, name: str, kind: RaterKind) -> Rater:
    """Find or add a rater of this kind. A name of another kind is refused, since the two would count as one."""
    rater = find(file, name) or open_half.add_rater(file, check_name(name), kind)
    if rater.kind is not kind:
        raise InputError(f"{quoted(name)} is a {rater.kind} in this study, and a {kind} here. Rename one of them.")
    return rater


def named(file: File, name: str) -> Rater:
    """Return the rater with this name, or raise an error that suggests another."""
    if match := find(file, name):
        return match
    known = [rater.name for rater in open_half.raters(file)]
    no_team = Cure(
        "Name the raters with `annotator assign --raters` first.", window="Name the raters with “Give out tasks” first."
    )
    cure = suggestion(name, known) if known else no_team
    raise InputError(Message("{0} has no rater {1}. {2}", file.path, quoted(name), cure))
