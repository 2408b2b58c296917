"""`study.post`: how packets go out, and how work comes back."""

from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.lead.core import raters
from annotator.lead.packets import packet_options, send_packets
from annotator.lead.packets.watched_folder import Watcher
from annotator.model.packets import Delivered, Limits, Sent
from annotator.model.reports import Collected
from annotator.store.file import File
from annotator.store.key import deliveries

__all__ = ["Post", "Watcher"]


class Post:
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
    ) -> Sent:
        """Writes the team's files into a folder, or one rater's to a file or a folder."""
        path = Path(to)
        wanted = send_packets.order(self._file, update=update, since=since, batches=batches)
        if rater is None:
            if since is not None:
                raise InputError("Each rater's files have numbers of their own. Name the rater whose number that is.")
            return send_packets.write_all(self._file, path, wanted)
        is_folder = path.is_dir() or not path.suffix
        return send_packets.write(self._file, raters.named(self._file, rater), path, wanted, is_folder=is_folder)

    def limits(
        self, *, max_tasks: int | None = None, max_megabytes: float | None = None, max_pixels: int | None = None
    ) -> Limits:
        """Sets those that are given, for all later files, and gives them all. 0 lifts one."""
        if (max_tasks, max_megabytes, max_pixels) == (None, None, None):
            return packet_options.limits(self._file)
        return packet_options.set_limits(self._file, max_tasks, max_megabytes, max_pixels)

    def seal(self, passphrase: str | None = None) -> str:
        """Seals all later files. Gives the passphrase, which is drawn if the study has none."""
        return packet_options.seal(self._file, passphrase)

    def stop_sealing(self) -> None:
        packet_options.stop_sealing(self._file)

    @property
    def passphrase(self) -> str | None:
        return packet_options.passphrase(self._file)

    def delivered(self) -> list[Delivered]:
        return [Delivered(*row) for row in deliveries.standing(self._file)]

    @property
    def watched(self) -> Path | None:
        """The folder that the window watches while the study is open."""
        name = deliveries.kept(self._file, "watched", None)
        return Path(name) if name else None

    def watch(self, folder: PathLike | None) -> None:
        if folder is not None and not Path(folder).is_dir():
            raise InputError(f"{folder} is not a folder. Choose the one that returns arrive in.")
        with self._file.writing():
            deliveries.keep(self._file, "watched", folder and str(Path(folder).absolute()))

    def look(self, folder: PathLike | Watcher) -> Collected:
        """Collects the files that have not changed since the last look at the folder. Call it every few seconds."""
        if isinstance(folder, Watcher):
            self._watcher = folder
        elif not self._watcher or self._watcher.folder != Path(folder):
            self._watcher = Watcher(Path(folder))
        return self._watcher.look(self._file)
