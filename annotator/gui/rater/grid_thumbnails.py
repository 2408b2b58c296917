"""Decodes thumbnails off the window's thread, and holds only those that are wanted."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from annotator.base.errors import AnnotatorError
from annotator.gui.background_jobs import BackgroundJobs
from annotator.gui.viewers.image import to_qt
from annotator.model.tasks import Content, Media

_AT_ONCE = 2  # Images that are held whole while they are decoded.


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """An image's first frame, scaled down. It is a null image if the file cannot be read."""

    image: QImage
    frames: int = 1


def _decode(data: bytes, side: int) -> Thumbnail:
    from annotator.media.image import images

    try:
        return Thumbnail(to_qt(images.thumbnail(data, side)), images.Frames(data).count)
    except AnnotatorError:
        return Thumbnail(QImage())


class ThumbnailLoader(QObject):
    """Loads the thumbnails that `want` names, in that order, and forgets all others."""

    loaded = Signal()

    def __init__(self, parent: QObject, work: BackgroundJobs) -> None:
        super().__init__(parent)
        self._work = work
        self._side = 0
        self._wanted: dict[str, Media] = {}
        self._decoding: set[tuple[str, int]] = set()
        self.held: dict[str, Thumbnail] = {}  # By the medium's id.

    def want(self, contents: Iterable[Content], side: int) -> None:
        """Start loading the images among some contents, each to fit a square of `side` pixels."""
        self._wanted = {content.id: content for content in contents if isinstance(content, Media)}
        still_wanted = self._wanted if side == self._side else {}
        self.held = {media_id: held for media_id, held in self.held.items() if media_id in still_wanted}
        self._side = side
        self._start_next()

    def _start_next(self) -> None:
        for media_id, medium in self._wanted.items():
            key = (media_id, self._side)
            if len(self._decoding) < _AT_ONCE and media_id not in self.held and key not in self._decoding:
                try:
                    data = medium.read()  # Here, on the thread that has the file.
                except AnnotatorError:
                    data = b""
                self._decoding.add(key)
                self._work.start(self, partial(_decode, data, self._side), partial(self._take, *key))

    def _take(self, media_id: str, side: int, thumbnail: Thumbnail) -> None:
        self._decoding.discard((media_id, side))
        if media_id in self._wanted and side == self._side:
            self.held[media_id] = thumbnail
            self.loaded.emit()
        self._start_next()
