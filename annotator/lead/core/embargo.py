"""Hides results by system until the study is closed, and records each early look, closing and reopening."""

from annotator.base.errors import InputError
from annotator.model.protocol import Closed, Hidden, Look
from annotator.store.file import File
from annotator.store.key import ledger, protocol
from annotator.store.key.events import Event

_HIDING = "hiding"
_WAS_CLOSED = "was_closed"


def hidden(file: File) -> Hidden | None:
    first = protocol.events(file, "hide_results")[:1]
    return next((Hidden(one.created, one.who, one.detail["judgments"]) for one in first), None)


def closed(file: File) -> Closed | None:
    last = [one for one in protocol.events(file, "close", "reopen")[-1:] if one.action == "close"]
    return next((Closed(one.created, one.who, one.detail["judgments"], one.detail["undone"]) for one in last), None)


def _look(event: Event) -> Look:
    how = event.detail
    through = f"an export of {how['export']}" if "export" in how else ""
    return Look(event.created, event.who, how["judgments"], through, how.get("reason", ""))


def looks(file: File) -> list[Look]:
    return [_look(one) for one in protocol.events(file, "look")]


def is_sealed(file: File) -> bool:
    """A look lasts until the next judgment or ruling: seeing the same figures again is no new look."""
    if not protocol.is_on(file, _HIDING):
        return False
    steps = [one for one in protocol.events(file, "hide_results", "reopen", "look") if "export" not in one.detail]
    return steps[-1].detail.get("stamp") != protocol.stamp(file)


def hide(file: File) -> Hidden:
    """Also ends a look."""
    with file.writing():
        if closed(file):
            raise InputError(f"{file.path} is closed, so there is nothing to wait for. Reopen it first.")
        if not is_sealed(file):
            ledger.record(file, "hide_results", judgments=protocol.judged(file))
            protocol.switch(file, _HIDING, on=True)
        found = hidden(file)
        assert found
        return found


def look(file: File, reason: str) -> Look | None:
    """Records nothing where nothing is hidden, or while a look lasts."""
    with file.writing():
        if not is_sealed(file):
            return None
        ledger.record(file, "look", judgments=protocol.judged(file), reason=reason.strip(), stamp=protocol.stamp(file))
        return looks(file)[-1]


def close(file: File) -> Closed:
    """Withdraws nothing: a judgment is never turned away, and those that come later are listed."""
    with file.writing():
        if closed(file):
            raise InputError(f"{file.path} is closed already. To go on with it, reopen it.")
        ledger.record(file, "close", judgments=protocol.judged(file), undone=protocol.undone(file))
        protocol.switch(file, _HIDING, on=False)
        protocol.switch(file, _WAS_CLOSED, on=True)
        found = closed(file)
        assert found
        return found


def reopen(file: File, reason: str) -> None:
    with file.writing():
        if not closed(file):
            raise InputError(f"{file.path} is not closed, so it needs no reopening.")
        ledger.record(file, "reopen", judgments=protocol.judged(file), reason=reason.strip())
        protocol.switch(file, _HIDING, on=bool(hidden(file)))
