"""`study.releases`: versions of the labels, frozen for others."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.base.words import count
from annotator.lead.core import settings
from annotator.lead.release import changes, release_draft, review, splits, write_release
from annotator.model.releases import PrivateValue, Release, ReleaseArguments, ReleaseOptions, Reviewed, WrittenRelease
from annotator.store.file import File

if TYPE_CHECKING:
    import pandas as pd


class Releases:
    """Previews, reviews and writes the releases of a study."""

    def __init__(self, file: File) -> None:
        self._file = file

    def preview(self, **wishes: Unpack[ReleaseArguments]) -> Release:
        """Return the release that `write` would give, with its warnings and changes. Nothing is written or recorded."""
        return release_draft.draft(self._file, ReleaseOptions.of(wishes)).release

    def review(
        self,
        *,
        mask: str | Iterable[str | PrivateValue] = (),
        accept: str | Iterable[str | PrivateValue] = (),
        **wishes: Unpack[ReleaseArguments],
    ) -> Reviewed:
        """Mask or accept private data of the release that `preview` describes, for it and for all later ones.

        Each is named by its record or its id. A kind, or "all", names those that are unreviewed.
        """
        with self._file.writing():
            return review.decide(self._file, self.preview(**wishes).private, mask, accept)

    def write(
        self,
        folder: PathLike,
        *,
        withheld_to: PathLike | None = None,
        strict: bool = False,
        before: Callable[[Release], object] | None = None,
        **wishes: Unpack[ReleaseArguments],
    ) -> Release:
        """Write a new folder, unless it would hold unreviewed private data.

        `before` is shown the release first, and `strict` refuses one with any warning.
        """

        def check(release: Release) -> None:
            if before:
                before(release)
            review.refuse_unreviewed(release)
            if strict and release.warnings:
                warnings = count(len(release.warnings), "warning")
                raise InputError(f"Nothing was written, because of {warnings}. Mend the study, or leave --strict out.")

        withheld = None if withheld_to is None else Path(withheld_to)
        return write_release.write(self._file, Path(folder), ReleaseOptions.of(wishes), withheld, check)

    def written(self) -> list[WrittenRelease]:
        """Return a record of each time that a release was written, oldest first."""
        return changes.written(self._file)

    def history(self) -> pd.DataFrame:
        """Return the written releases as a table, oldest first."""
        import pandas as pd

        rows = [(release.version, release.when, release.folder, release.items) for release in self.written()]
        return pd.DataFrame(rows, columns=["version", "when", "folder", "items"])

    def columns(self) -> list[str]:
        """Return the columns that `split_by` can name."""
        return splits.columns(self._file, settings.load(self._file).form)
