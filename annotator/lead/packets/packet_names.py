"""Names the files that go to raters and experts, so that none can be saved over a packet with work in it."""

import re
import secrets
from pathlib import Path

from annotator.lead.backups import backup_schedule
from annotator.model.packets import PAGE, SEALED
from annotator.model.tasks import Rater
from annotator.store.file import File
from annotator.store.key import deliveries, ledger

# Windows' device names, and names that would be taken for another person's later files.
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?|.*\.(update|return|full|batch)\b.*")


def of_rater(rater: Rater) -> str:
    """Return the name of a person's first packet: safe on every system, and never the same for two people."""
    stem = re.sub(r"[^\w.@-]+", "_", rater.name).strip(".")[:60]
    if stem != rater.name or _RESERVED.fullmatch(stem):
        stem = f"{stem.replace('.', '_')}-{rater.id[:6]}"
    return f"{stem}.packet"


def page_of_rater(rater: Rater) -> str:
    """Return the name of a person's first page."""
    return of_rater(rater).removesuffix(".packet") + PAGE


def numbered_page(first: Path, kind: str, number: int) -> Path:
    """Return a free name such as r1.update-2.html beside `first`. It gets a random tag if it is taken."""
    start = f"{first.stem}.{kind}-{number}"
    path = first.with_name(start + PAGE)
    while path.exists():
        path = first.with_name(f"{start}-{secrets.token_hex(2)}{PAGE}")
    return path


def sealed(path: Path, passphrase: str | None) -> Path:
    """Return the path with the ending of a sealed file, if there is a passphrase."""
    if passphrase and path.suffix != SEALED:
        return path.with_name(path.name + SEALED)
    return path


def stem_of(path: Path) -> str:
    """Return a packet's name without its endings."""
    return path.name.removesuffix(SEALED).removesuffix(".packet")


def numbered(first: Path, kind: str, number: int, passphrase: str | None, *, unique: bool) -> Path:
    """Return a free name such as r1.update-2.packet beside `first`.

    It gets a random tag, as in r1.full-2-7f3a.packet, if it is taken, or if it must be `unique` wherever it is saved.
    """
    start = f"{stem_of(first)}.{kind}-{number}"
    path = sealed(first.with_name(f"{start}.packet"), passphrase)
    while unique or path.exists():
        path = sealed(first.with_name(f"{start}-{secrets.token_hex(2)}.packet"), passphrase)
        unique = False
    return path


def may_have_unknown_files(study: File, rater: Rater) -> bool:
    """Tell whether a person may have been sent files that this copy of the study has no record of."""
    if ledger.times_done(study, "restore") or deliveries.of_other_copies(study, rater.id):
        return True
    return not deliveries.to_rater(study, rater.id) and backup_schedule.any_sent_to(study, rater.id)
