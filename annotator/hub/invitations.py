"""The small file that lets one person into a hub."""

import json
import re
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from annotator.base.errors import FileError, InputError
from annotator.base.files import unreadable
from annotator.hub.address import Address
from annotator.model.hub import INVITATION

_MARK = "annotator_invitation"
VERSION = 2  # It adds the opt-out of the certificate check, and is written only where that is used.
_MOST_BYTES = 2**21


@dataclass(frozen=True, slots=True)
class Invitation:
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
        version = 1 if self.address.verify_tls else VERSION
        record = {_MARK: version, **asdict(self), "address": self.address.as_record()}
        return json.dumps(record, indent=1) + "\n"


def is_one(path: Path) -> bool:
    """By what it holds, or else by its name."""
    try:
        with path.open("rb") as file:
            start = file.read(200).replace(b"\0", b"")
    except OSError:
        return False
    return bool(re.match(rb'[^\w"]*"%s"' % _MARK.encode(), start)) or path.suffix.lower() == INVITATION


def _parsed(data: bytes, path: Path) -> Invitation:
    said = json.loads(data)
    if said.pop(_MARK) > VERSION:
        raise FileError(f"{path} was written by a newer Annotator. Update Annotator to open it.")
    found = Invitation(**said | {"address": Address(**said["address"])})
    texts = (found.study, found.rater, found.schema, found.password, found.key)
    typed = all(type(getattr(found, one.name)) is one.type for one in fields(found))
    if not (typed and all(re.fullmatch(r"[\w-]+", one, re.ASCII) for one in texts) and found.name.encode()):
        raise ValueError(path)
    return found


def read(path: Path) -> Invitation:
    try:
        with path.open("rb") as file:
            return _parsed(file.read(_MOST_BYTES), path)
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, InputError):
        raise FileError(f"{path} is not a whole invitation. Ask for it again, as an attached file.") from None
