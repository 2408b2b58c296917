"""The small file that lets one person into a hub."""

import json
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from annotator.base.errors import FileError, InputError
from annotator.base.files import unreadable
from annotator.base.messages import Message
from annotator.hub.address import Address
from annotator.model.hub import INVITATION

_VERSION_KEY = "annotator_invitation"
VERSION = 2  # It adds the opt-out of the certificate check, and is written only where that is used.
_MOST_BYTES = 2**21


@dataclass(frozen=True, slots=True)
class Invitation:
    """One person's login to a hub, with all that they need to reach it."""

    study: str  # This and the next are ids.
    rater: str
    name: str
    expert: bool
    number: int  # Of two for one login, the higher has the password that holds.
    schema: str
    address: Address
    password: str = field(repr=False)
    key: str = field(repr=False)  # Opens the right answers of practice and feedback.

    @property
    def text(self) -> str:
        """The invitation as its file holds it."""
        version = 1 if self.address.verify_tls else VERSION
        record = {_VERSION_KEY: version, **asdict(self), "address": self.address.as_record()}
        return json.dumps(record, indent=1) + "\n"


def is_invitation(path: Path) -> bool:
    """Tell whether a file is an invitation, by what it holds or else by its name."""
    try:
        with path.open("rb") as file:
            start = file.read(200).replace(b"\0", b"")
    except OSError:
        return False
    return bool(re.match(rb'[^\w"]*"%s"' % _VERSION_KEY.encode(), start)) or path.suffix.lower() == INVITATION


def _is_well_formed(invitation: Invitation) -> bool:
    if not all(type(getattr(invitation, declared.name)) is declared.type for declared in fields(invitation)):
        return False
    tokens = (invitation.study, invitation.rater, invitation.schema, invitation.password, invitation.key)
    # Encoding raises a ValueError for a name with half of a surrogate pair.
    return all(re.fullmatch(r"[\w-]+", token, re.ASCII) for token in tokens) and bool(invitation.name.encode())


def _parse(data: bytes, path: Path) -> Invitation:
    record = json.loads(data)
    if record.pop(_VERSION_KEY) > VERSION:
        raise FileError(Message("{0} was written by a newer Annotator. Update Annotator to open it.", path))
    record["address"] = Address(**record["address"])
    invitation = Invitation(**record)
    if not _is_well_formed(invitation):
        raise ValueError(path)
    return invitation


def read(path: Path) -> Invitation:
    """Read and check an invitation."""
    try:
        with path.open("rb") as file:
            return _parse(file.read(_MOST_BYTES), path)
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, InputError):
        raise FileError(
            Message("{0} is not a whole invitation. Ask for it again, as an attached file.", path)
        ) from None
