"""Hides results by system until the study is closed, and records each early look, closing and reopening."""

from annotator.base.errors import InputError
from annotator.model.protocol import Closed, Hidden, Look
from annotator.store.file import File
from annotator.store.key import ledger, protocol
from annotator.store.key.events import Event

_HIDING = "hiding"
_WAS_CLOSED = "was_closed"


def hidden(file: File) -> Hidden | None:
    """Return when results were first hidden, if they ever were."""
    events = protocol.events(file, "hide_results")
    if not events:
        return None
    first = events[0]
    return Hidden(first.created, first.who, first.detail["judgments"])


def closed(file: File) -> Closed | None:
    """Return the study's closing, unless it is open."""
    events = protocol.events(file, "close", "reopen")
    if not events or events[-1].action != "close":
        return None
    last = events[-1]
    return Closed(last.created, last.who, last.detail["judgments"], last.detail["undone"])


def _look(event: Event) -> Look:
    detail = event.detail
    through = f"an export of {detail['export']}" if "export" in detail else ""
    return Look(event.created, event.who, detail["judgments"], through, detail.get("reason", ""))


def looks(file: File) -> list[Look]:
    """Return the early looks at hidden results, oldest first."""
    return [_look(event) for event in protocol.events(file, "look")]


def is_embargoed(file: File) -> bool:
    """Tell whether results by system are hidden now.

    A look lasts until the next judgment or ruling: seeing the same figures again is no new look.
    """
    if not protocol.is_on(file, _HIDING):
        return False
    steps = [event for event in protocol.events(file, "hide_results", "reopen", "look") if "export" not in event.detail]
    return steps[-1].detail.get("stamp") != protocol.stamp(file)


def hide(file: File) -> Hidden:
    """Hide results by system. This also ends a look."""
    with file.writing():
        if closed(file):
            raise InputError(f"{file.path} is closed, so there is nothing to wait for. Reopen it first.")
        if not is_embargoed(file):
            ledger.record(file, "hide_results", judgments=protocol.judged(file))
            protocol.switch(file, _HIDING, on=True)
        hiding = hidden(file)
        assert hiding
        return hiding


def look(file: File, reason: str) -> Look | None:
    """Record an early look and return it. Return None where nothing is hidden, or while a look lasts."""
    with file.writing():
        if not is_embargoed(file):
            return None
        ledger.record(file, "look", judgments=protocol.judged(file), reason=reason.strip(), stamp=protocol.stamp(file))
        return looks(file)[-1]


def close(file: File) -> Closed:
    """Close the study and show its results.

    No task is withdrawn: a judgment is never turned away, and those that come later are listed.
    """
    with file.writing():
        if closed(file):
            raise InputError(f"{file.path} is closed already. To go on with it, reopen it.")
        ledger.record(file, "close", judgments=protocol.judged(file), undone=protocol.undone(file))
        protocol.switch(file, _HIDING, on=False)
        protocol.switch(file, _WAS_CLOSED, on=True)
        closing = closed(file)
        assert closing
        return closing


def reopen(file: File, reason: str) -> None:
    """Reopen a closed study, and hide its results again if they were ever hidden."""
    with file.writing():
        if not closed(file):
            raise InputError(f"{file.path} is not closed, so it needs no reopening.")
        ledger.record(file, "reopen", judgments=protocol.judged(file), reason=reason.strip())
        protocol.switch(file, _HIDING, on=bool(hidden(file)))
