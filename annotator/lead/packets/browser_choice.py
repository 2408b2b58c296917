"""Who rates in the browser and who in the app, and why a study may need the app."""

from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import listed, quoted
from annotator.browser import form_data
from annotator.lead.core import settings
from annotator.lead.packets import packet_options
from annotator.model.packets import is_page_name
from annotator.model.tasks import Rater, RaterKind
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import hubs, ledger, page_records

_SEALED = Cure(
    "A page cannot be encrypted, and this study's packets are. Use the app, or run `annotator seal --off` first.",
    window="A page cannot be encrypted. Use the app, or turn off “Encrypt with a passphrase”.",
)
_HUB = "A page cannot reach this study's hub. Use the app, or stop using the hub."
_BACK_TO_THE_APP = Cure("Add --app to write packets for the app.", window="Choose App for them under Packets.")


def refusal(study: File) -> str:
    """Say why the study cannot be rated in the browser, and what to do. Return nothing if it can."""
    if hubs.exists(study):
        return _HUB
    if packet_options.passphrase(study):
        return _SEALED
    if reason := form_data.refusal(settings.load(study).form):
        return f"This study cannot be rated in a browser: {reason}. Use the app."
    return ""


def uses_browser(study: File, rater: Rater) -> bool:
    """Tell whether a rater gets pages."""
    return rater.kind is RaterKind.PERSON and page_records.is_chosen(study, rater.id)


def choose(study: File, rater: Rater | None, browser: bool) -> None:
    """Set whether a rater gets pages from now on. Without a rater, set it for everyone, also those who join later."""
    if type(browser) is not bool:
        raise InputError(f"`browser` cannot be {quoted(browser)}. Give True for the browser, or False for the app.")
    if browser and rater and rater.kind is not RaterKind.PERSON:
        raise InputError(f"{rater.name} is not a person, and a page is for people. Write a .packet file instead.")
    with study.writing():
        if browser and (reason := refusal(study)):
            raise InputError(reason)
        people = [rater] if rater else open_half.raters(study)
        changes = any(uses_browser(study, person) != browser for person in people if person.kind is RaterKind.PERSON)
        if rater is None:
            page_records.choose_for_all(study, browser)
        elif changes:
            page_records.choose(study, rater.id, browser)
        if changes:
            ledger.record(study, "browser", rater=rater.name if rater else None, on=browser)


def implied_by(path: Path, browser: bool | None) -> bool:
    """Tell whether a file of this name is a page. Refuse a name that contradicts what was asked for."""
    is_page = is_page_name(path)
    if browser and not is_page:
        raise InputError(f"A browser would not open {path}. End the name in .html, or name a folder.")
    if browser is False and is_page:
        raise InputError(f"{path} is the name of a page, and not of a packet for the app. End it in .packet.")
    return is_page


def require_possible(study: File, raters: list[Rater]) -> None:
    """Refuse to write pages for these raters if the study has come to need the app since the browser was chosen."""
    if raters and (reason := refusal(study)):
        names = listed([rater.name for rater in raters], 8)
        first = Message("Nothing was written, because the browser is chosen for {0}.", names)
        raise InputError(joined([first, reason, _BACK_TO_THE_APP]))
