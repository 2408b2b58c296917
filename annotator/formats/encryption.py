"""The age format: files sealed with a passphrase, and short texts with a key. The `age` program opens both."""

import secrets
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from annotator.base.errors import FileError, PassphraseError
from annotator.base.files import unreadable
from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.model.packets import MEGABYTE

# With a passphrase, pyrage holds a file in memory about three times over.
MOST_MEGABYTES = 500
_START = b"age-encryption.org/v1\n"
_PLAIN_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None is easily taken for another.


def new_passphrase() -> str:
    """Return a random passphrase of 99 bits."""
    groups = ["".join(secrets.choice(_PLAIN_LETTERS) for _ in range(4)) for _ in range(5)]
    return "-".join(groups)


def tidy(passphrase: str) -> str:
    """Normalize a passphrase, so that it is the same however it was typed or pasted."""
    return unicodedata.normalize("NFC", passphrase.strip())


def mark_of(path: Path) -> str:
    """Return the last bytes of a sealed file in hex, which no other file has. Return "" if it is not sealed."""
    try:
        with path.open("rb") as file:
            if file.read(len(_START)) != _START:
                return ""
            file.seek(-16, 2)
            return file.read().hex()
    except OSError as error:
        raise unreadable(path, error) from error


@contextmanager
def scratch_file() -> Iterator[Path]:
    """Give a temporary path for unsealed content, which only this user can read, away from any shared folder."""
    try:
        with tempfile.TemporaryDirectory(prefix="annotator-") as folder:
            yield Path(folder) / "unsealed"
    except OSError as error:
        raise FileError(Message("A temporary file cannot be written: {0}. Free some space.", error.strerror)) from error


def seal(plain: Path, sealed: Path, passphrase: str) -> None:
    """Write an encrypted copy of the file `plain` to `sealed`."""
    from pyrage import passphrase as age

    sealed.write_bytes(age.encrypt(plain.read_bytes(), passphrase))


@contextmanager
def unsealed(path: Path, passphrases: Iterable[str], location: Path | None = None) -> Iterator[Path]:
    """Give a temporary decrypted copy, by the first passphrase that fits. `location` is read in place of `path`."""
    with scratch_file() as plain:
        plain.write_bytes(_content(path, passphrases, location or path))
        yield plain


def _content(path: Path, passphrases: Iterable[str], location: Path) -> bytes:
    from pyrage import DecryptError
    from pyrage import passphrase as age

    try:
        if location.stat().st_size > 1.01 * MOST_MEGABYTES * MEGABYTE:
            raise FileError(
                Message("{0} is over {1} MB, the most for a sealed file. Ask for it in batches.", path, MOST_MEGABYTES)
            )
        data = location.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error
    for passphrase in passphrases:
        advance()
        try:
            return bytes(age.decrypt(data, tidy(passphrase)))
        except DecryptError as error:
            # The format cannot tell a wrong passphrase from a change to the key that it wraps.
            if str(error).startswith("Excessive work"):
                raise FileError(
                    Message("{0} takes more work to unseal than this computer allows. Try again when it is idle.", path)
                ) from None
            if str(error) != "Decryption failed":
                raise FileError(
                    Message(
                        "{0} was changed or cut short after it was sealed, so nothing in it was used. "
                        "Ask for it again.",
                        path,
                    )
                ) from None
    raise PassphraseError(Message("The passphrase does not open {0}. Check it, or ask for the file again.", path))


def new_key() -> str:
    """Return a new private key."""
    from pyrage import x25519

    return str(x25519.Identity.generate())


def sealed_to(key: str, text: str) -> bytes:
    """Encrypt a text, so that only this private key opens it."""
    from pyrage import encrypt, x25519

    return bytes(encrypt(text.encode(), [x25519.Identity.from_str(key).to_public()]))


def opened_with(key: str, sealed: bytes) -> str:
    """Decrypt a text. Raise ValueError if the key does not open it."""
    from pyrage import DecryptError, IdentityError, decrypt, x25519

    try:
        return bytes(decrypt(sealed, [x25519.Identity.from_str(key)])).decode()
    except (DecryptError, IdentityError) as error:
        raise ValueError(error) from None
