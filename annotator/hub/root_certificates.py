"""Gives libpq the certificates to trust in a file that it can open. On Windows that needs a path in ASCII."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from annotator.base.errors import HubError
from annotator.base.files import scratch_folder
from annotator.base.messages import Message
from annotator.hub.address import Address

# Windows' folders that any user may write in, and that are not named after the user.
_SHARED_FOLDERS = ("PROGRAMDATA", "PUBLIC")


def unusable(cause: object) -> HubError:
    """Return the error for a file of certificates that this computer could not write or read."""
    return HubError(
        Message(
            "This computer could not prepare the check of the hub's certificate ({0}). Set TMPDIR to a folder that you "
            "can write in and whose path has only English letters, and try again.",
            cause,
        )
    )


def _written(roots: bytes, cleanup: ExitStack) -> str:
    """Write certificates into a private folder that lasts until `cleanup` closes, and return the file's path."""
    places = [tempfile.gettempdir(), *filter(None, map(os.environ.get, _SHARED_FOLDERS))]
    for place in sorted(places, key=lambda place: not place.isascii()):
        with suppress(OSError):
            path = cleanup.enter_context(scratch_folder(Path(place), private=True)) / "roots.pem"
            path.write_bytes(roots)
            return str(path)
    raise unusable(places[0])


@contextmanager
def file_for(address: Address, public_roots: str) -> Iterator[str]:
    """Give libpq's sslrootcert for an address, or "" if nothing is checked.

    `public_roots` names the file to use where neither the address nor the system has one.
    """
    import ssl  # Here, so that a rater's start does not wait for it.

    with ExitStack() as cleanup:
        if address.certificate and not (address.is_unverified and address.mode == "require"):
            yield _written(address.certificate.encode(), cleanup)
        elif address.mode.startswith("verify"):
            path = ssl.get_default_verify_paths().cafile or public_roots
            yield path if path.isascii() else _written(Path(path).read_bytes(), cleanup)
        else:
            yield ""
