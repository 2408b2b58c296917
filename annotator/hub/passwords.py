"""Keeps the lead's password for a server where only this user can read it, and never in a study."""

import hashlib
from pathlib import Path

import platformdirs

from annotator.base.files import write_private
from annotator.hub.address import Address


def folder() -> Path:
    """Return the folder of all that this user keeps of hubs."""
    return platformdirs.user_data_path("annotator", appauthor=False) / "hubs"


def _password_file(address: Address) -> Path:
    """Return the file for an address's password.

    It is named by the whole address, so that a study from someone else cannot have a password sent elsewhere.
    """
    identity = repr(address) if address.verify_tls else f"{address!r} unverified"
    return folder() / "passwords" / hashlib.sha256(identity.encode()).hexdigest()[:24]


def kept(address: Address) -> str:
    """Return the stored password, or "" if there is none. Then libpq tries PGPASSWORD and ~/.pgpass."""
    try:
        return _password_file(address).read_text(encoding="utf-8")
    except (OSError, ValueError):
        return ""


def is_known(address: Address) -> bool:
    """Tell whether this user has named the address themselves, unlike one that came in someone else's study."""
    return _password_file(address).is_file()


def keep(address: Address, password: str) -> None:
    """Store the password for an address, which makes that address known."""
    write_private(_password_file(address), password)
