"""Which raters work in the browser, and the pages that were written for each."""

from typing import NamedTuple

from annotator.store.file import File
from annotator.store.key import deliveries


class PageRecord(NamedTuple):
    """A page that was written for a rater."""

    delivery: str  # The id of its delivery.
    name: str  # Of its file.
    sha256: str
    tasks: int
    first: int  # The number of the first page of its sending.
    basis: str  # A hash of the limits and of the collected work that it was written with.


def is_chosen(study: File, rater: str) -> bool:
    """Tell whether a rater gets pages. One for whom nothing was chosen follows the last choice for everyone."""
    return bool(deliveries.kept(study, f"browser {rater}", deliveries.kept(study, "browser", False)))


def choose(study: File, rater: str, browser: bool) -> None:
    """Store whether a rater gets pages."""
    deliveries.keep(study, f"browser {rater}", browser)


def choose_for_all(study: File, browser: bool) -> None:
    """Store whether everyone gets pages, also those who join later."""
    study.run("DELETE FROM secrets WHERE key LIKE 'post browser %'")
    deliveries.keep(study, "browser", browser)


def written(study: File, rater: str) -> list[PageRecord]:
    """Return the pages that were written for a rater, oldest first."""
    return [PageRecord(*stored) for stored in deliveries.kept(study, f"pages {rater}", [])]


def add(study: File, rater: str, page: PageRecord) -> None:
    """Record a page."""
    deliveries.keep(study, f"pages {rater}", [*written(study, rater), page])


def drop(study: File, rater: str, delivery: str) -> None:
    """Forget a page whose file never appeared."""
    deliveries.keep(study, f"pages {rater}", [page for page in written(study, rater) if page.delivery != delivery])


def forget(study: File, rater: str) -> None:
    """Delete all that is recorded here of a rater."""
    study.run("DELETE FROM secrets WHERE key IN (?, ?)", f"post browser {rater}", f"post pages {rater}")
