"""Keeps the lead's password for a server in the system's keyring, or else in a private file, and never in a study.

In the user's folder, `passwords/NAME` holds a password, and `passwords/NAME.keyring` says that the keyring has one.
Where both exist, the file has the newer password. `password-uses/HUB.NAME` says that a hub needs the password.
`passwords/NAME.tracked` says that every such use was recorded, which earlier releases did not do.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from annotator.base.errors import FileError
from annotator.base.files import write_private
from annotator.hub import system_keyring
from annotator.hub.address import Address
from annotator.hub.system_keyring import KeyringUnavailable

# The files whose password the keyring did not take. Another try in this run would prompt the user at every sync.
_left_in_file: set[Path] = set()


def folder() -> Path:
    """Return the folder of all that this user keeps of hubs."""
    return platformdirs.user_data_path("annotator", appauthor=False) / "hubs"


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _name(address: Address) -> str:
    """Return the name that an address's password is kept under.

    It comes from the whole address, so that a study from someone else cannot have a password sent elsewhere.
    """
    return _hashed(repr(address) if address.verify_tls else f"{address!r} unverified")


def _password_file(name: str) -> Path:
    return folder() / "passwords" / name


def _keyring_marker(name: str) -> Path:
    return folder() / "passwords" / f"{name}.keyring"


def _tracked_marker(name: str) -> Path:
    return folder() / "passwords" / f"{name}.tracked"


def _uses_folder() -> Path:
    return folder() / "password-uses"


def _put_in_keyring(name: str, password: str) -> bool:
    """Store a password in the keyring in place of its file, and return whether that worked."""
    try:
        system_keyring.write(name, password)
        write_private(_keyring_marker(name), "")
        _password_file(name).unlink(missing_ok=True)
    except (KeyringUnavailable, FileError, OSError):
        _left_in_file.add(_password_file(name))
        return False
    return True


def kept(address: Address) -> str:
    """Return the stored password, and move it to the keyring if it is in a file.

    Returns "" if there is none, or if the keyring does not give it. Then libpq tries PGPASSWORD and ~/.pgpass.
    """
    name = _name(address)
    try:
        password = _password_file(name).read_text(encoding="utf-8")
    except (OSError, ValueError):
        with suppress(KeyringUnavailable):
            if is_in_keyring(address):
                return system_keyring.read(name)
        return ""
    if password and _password_file(name) not in _left_in_file:
        _put_in_keyring(name, password)
    return password


def is_in_keyring(address: Address) -> bool:
    """Tell whether the password was put in the keyring. This does not ask the keyring, so it never waits."""
    return _keyring_marker(_name(address)).is_file()


def is_known(address: Address) -> bool:
    """Tell whether this user has named the address themselves, unlike one that came in someone else's study."""
    return _password_file(_name(address)).is_file() or is_in_keyring(address)


def keep(address: Address, password: str) -> None:
    """Store the password for an address, which makes that address known. An empty one replaces nothing."""
    name = _name(address)
    if not is_known(address):
        write_private(_tracked_marker(name), "")
    if password:
        if not _put_in_keyring(name, password):
            write_private(_password_file(name), password)
    elif not is_known(address):
        write_private(_password_file(name), "")


def note_use(address: Address, schema: str) -> None:
    """Record that a hub needs an address's password, so that removing another hub there does not delete it."""
    use = _uses_folder() / f"{_hashed(schema)}.{_name(address)}"
    if is_known(address) and not use.exists():
        with suppress(FileError):  # A read-only folder must not stop a sync.
            write_private(use, "")


def forget(address: Address, schema: str) -> bool:
    """Delete the passwords that no other hub needs, of this address and the hub's earlier ones.

    A password that an earlier release saved stays, since there is no telling which hubs need it.
    Returns False if one of them could not be deleted.
    """
    uses = list(_uses_folder().glob(f"{_hashed(schema)}.*"))
    names = {_name(address), *(use.suffix.removeprefix(".") for use in uses)}
    all_deleted = True
    for name in names:
        try:
            (_uses_folder() / f"{_hashed(schema)}.{name}").unlink(missing_ok=True)
            if _tracked_marker(name).is_file() and not any(_uses_folder().glob(f"*.{name}")):
                _delete(name)
        except (KeyringUnavailable, OSError):
            all_deleted = False
    return all_deleted


def _delete(name: str) -> None:
    _password_file(name).unlink(missing_ok=True)
    if _keyring_marker(name).is_file():
        system_keyring.delete(name)
        _keyring_marker(name).unlink()
    _tracked_marker(name).unlink()
