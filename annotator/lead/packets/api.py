"""`study.post`: how packets go out, and how work comes back."""

import math
from dataclasses import asdict
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.formats import encryption
from annotator.lead.core import raters
from annotator.lead.packets import browser_choice, packet_options, send_packets
from annotator.lead.packets.watched_folder import Watcher
from annotator.model.packets import Delivered, Limits, Sent
from annotator.model.results import Collected
from annotator.model.values import storable
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import deliveries, ledger

__all__ = ["Post", "Watcher"]

LEAST_PIXELS = 64
LEAST_PASSPHRASE = 12


def _check_limits(tasks: int | None, megabytes: float | None, pixels: int | None) -> None:
    limits = {"max_tasks": tasks, "max_megabytes": megabytes, "max_pixels": pixels}
    for name, value in limits.items():
        types = (int, float) if name == "max_megabytes" else (int,)
        if value is not None and not (type(value) in types and 0 <= value < math.inf):
            raise InputError(f"`{name}` cannot be {value!r}. Give a positive number, or 0 for no limit.")
    if pixels and pixels < LEAST_PIXELS:
        raise InputError(f"Images of {pixels} pixels would show nothing. Give {LEAST_PIXELS} or more, or 0.")


class Post:
    """Sends packets and updates, keeps their limits and their seal, and watches a folder for returns."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._watcher: Watcher | None = None

    def send(
        self,
        to: PathLike,
        *,
        rater: str | None = None,
        update: bool = False,
        since: int | None = None,
        batches: int | None = None,
        browser: bool | None = None,
    ) -> Sent:
        """Write the team's files into a folder, or one rater's to a file or a folder.

        `browser` chooses pages (True) or packets for the app (False), now and later. So does the ending of a file.
        """
        path = Path(to)
        options = send_packets.send_options(self._file, update=update, since=since, batches=batches)
        if rater is None:
            if since is not None:
                raise InputError("Each rater's files have numbers of their own. Name the rater whose number that is.")
            return send_packets.write_all(self._file, path, options, browser=browser)
        is_folder = path.is_dir() or not path.suffix
        person = raters.named(self._file, rater)
        return send_packets.write(self._file, person, path, options, is_folder=is_folder, browser=browser)

    def use_browser(self, browser: bool = True, *, rater: str | None = None) -> None:
        """Choose pages or the app for a rater's later files. Without a rater, choose for all, and for new raters."""
        browser_choice.choose(self._file, None if rater is None else raters.named(self._file, rater), browser)

    @property
    def browser_refusal(self) -> str:
        """Why the study cannot be rated in the browser, and what to do. It is empty if the study can."""
        return browser_choice.refusal(self._file)

    def limits(
        self, *, max_tasks: int | None = None, max_megabytes: float | None = None, max_pixels: int | None = None
    ) -> Limits:
        """Set the limits that are given, for all later files, and return all limits. 0 lifts one."""
        if (max_tasks, max_megabytes, max_pixels) == (None, None, None):
            return packet_options.limits(self._file)
        _check_limits(max_tasks, max_megabytes, max_pixels)
        with self._file.writing():
            old = packet_options.limits(self._file)
            new = Limits(
                max_tasks=old.max_tasks if max_tasks is None else max_tasks,
                max_megabytes=old.max_megabytes if max_megabytes is None else max_megabytes,
                max_pixels=old.max_pixels if max_pixels is None else max_pixels,
            )
            if new != old:
                deliveries.keep(self._file, "limits", asdict(new))
                ledger.record(self._file, "limits", **asdict(new))
            return new

    def seal(self, passphrase: str | None = None) -> str:
        """Seal all later files, and return the passphrase. If none is given, the last one stays, or one is drawn."""
        if passphrase is not None and (len(encryption.tidy(passphrase)) < LEAST_PASSPHRASE or not storable(passphrase)):
            raise InputError(
                f"A passphrase of under {LEAST_PASSPHRASE} characters can be guessed. "
                "Give a longer one, or have one drawn."
            )
        with self._file.writing():
            earlier = packet_options.passphrases(self._file)
            if passphrase:
                chosen = encryption.tidy(passphrase)
            elif earlier:
                chosen = earlier[0]
            else:
                chosen = encryption.new_passphrase()
            if chosen != self.passphrase:
                deliveries.keep(self._file, "passphrases", list(dict.fromkeys([chosen, *earlier])))
                deliveries.keep(self._file, "sealed", True)
                ledger.record(self._file, "seal", on=True)
            return chosen

    def stop_sealing(self) -> None:
        """Write later files unsealed. The passphrases are kept, to open returns with."""
        with self._file.writing():
            if self.passphrase:
                deliveries.keep(self._file, "sealed", False)
                ledger.record(self._file, "seal", on=False)

    @property
    def passphrase(self) -> str | None:
        """The passphrase that files are sealed with, or None while they are not sealed."""
        return packet_options.passphrase(self._file)

    def delivered(self) -> list[Delivered]:
        """Return for each rater on the team what was sent, what was opened, and what is still unsent."""
        file = self._file
        in_browser = {rater.name for rater in open_half.raters(file) if browser_choice.uses_browser(file, rater)}
        return [
            Delivered(name, sent, opened, unsent, browser=name in in_browser)
            for name, sent, opened, unsent in deliveries.standing(file)
        ]

    @property
    def watched(self) -> Path | None:
        """The folder that the window watches while the study is open."""
        name = deliveries.kept(self._file, "watched", None)
        return Path(name) if name else None

    def watch(self, folder: PathLike | None) -> None:
        """Set the folder that the window watches. None stops that."""
        if folder is not None and not Path(folder).is_dir():
            raise InputError(f"{folder} is not a folder. Choose the one that returns arrive in.")
        with self._file.writing():
            deliveries.keep(self._file, "watched", folder and str(Path(folder).absolute()))

    def look(self, folder: PathLike | Watcher) -> Collected:
        """Collect the files that have not changed since the last look at the folder. Call it every few seconds."""
        if isinstance(folder, Watcher):
            self._watcher = folder
        elif not self._watcher or self._watcher.folder != Path(folder):
            self._watcher = Watcher(Path(folder))
        return self._watcher.look(self._file)
