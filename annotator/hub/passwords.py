"""Keeps the lead's password for a server where only this user can read it, and never in a study."""

import hashlib
from pathlib import Path

import platformdirs

from annotator.base.files import write_private
from annotator.hub.address import Address


def folder() -> Path:
    """Of all that this user keeps of hubs."""
    return platformdirs.user_data_path("annotator", appauthor=False) / "hubs"


def _place(address: Address) -> Path:
    """By the whole way there, so that a study from someone else cannot have a password sent elsewhere."""
    way = repr(address) if address.verify_tls else f"{address!r} unverified"
    return folder() / "passwords" / hashlib.sha256(way.encode()).hexdigest()[:24]


def kept(address: Address) -> str:
    """With none kept, libpq tries PGPASSWORD and ~/.pgpass."""
    try:
        return _place(address).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return ""


def is_known(address: Address) -> bool:
    """Whether this user has named the address, which a study from someone else has not earned."""
    return _place(address).is_file()


def keep(address: Address, password: str) -> None:
    write_private(_place(address), password)
