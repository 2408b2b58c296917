"""Shows an image, with zoom and pan, and plays an animated one."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QGuiApplication,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from annotator.gui.viewers.layers import Layers
from annotator.gui.words import tr

if TYPE_CHECKING:
    from PIL import Image

    from annotator.media.image import images


_MAX_SCALE = 64.0
_USUAL_SCREEN = QSize(1920, 1080)
_HALVED_TO = 800  # Pixels across.
_STRIP = 2**20  # Pixels that are converted at once.
_FIT_UP_TO = 4.0  # A small image is enlarged, but not into a wall of pixels.
_executor = ThreadPoolExecutor(1, "zooming")


def to_qt(image: Image.Image) -> QImage:
    """Convert an image for Qt.

    It goes a strip at a time, so that no second copy is held, and the window's thread gets its turns.
    """
    has_alpha = image.mode == "RGBA"
    converted = QImage(
        image.width,
        image.height,
        QImage.Format.Format_ARGB32_Premultiplied if has_alpha else QImage.Format.Format_RGB32,
    )
    pixels = memoryview(converted.bits())
    rows = max(_STRIP // image.width, 1)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height))).convert("RGBA")
        data = strip.convert("RGBa").tobytes("raw", "BGRa") if has_alpha else strip.tobytes("raw", "BGRA")
        start = 4 * top * image.width
        pixels[start : start + len(data)] = data
    return converted


@dataclass(frozen=True, slots=True)
class DecodedImage:
    """An image that is ready for the screen. Any thread can make one."""

    size: QSize
    halves: list[QImage]  # The first frame, then at half its size, and so on. The first may be left out: see `of`.
    source: bytes  # The file, if the first is left out.
    extent: tuple[float, ...]
    frames: images.Frames | None  # Only where there are several.
    milliseconds: int

    @classmethod
    def of(cls, data: bytes, extent: tuple[float, ...] = (), screen: QSize | None = None) -> DecodedImage:
        """Decode an image file's bytes. `extent` is the size of the original, if this is a scaled-down copy.

        Where half of the image would fill a `screen` of so many pixels, its full size is left out until someone
        zooms in. That saves three quarters of the memory.
        """
        from annotator.media.image import images

        frames = images.Frames(data)
        width, height = frames.first_size()
        is_halved = width > _HALVED_TO and height > 1
        fills_screen = screen is not None and (width >= 2 * screen.width() or height >= 2 * screen.height())
        full_size_waits = is_halved and fills_screen and frames.count == 1
        image, milliseconds = (frames.first_at_half_size(), 0) if full_size_waits else frames.get(0)
        halves = [to_qt(image)]
        while image.width > _HALVED_TO and image.height > 1:
            image = image.reduce(2)
            halves.append(to_qt(image))
        return cls(
            size=QSize(width, height),
            halves=halves,
            source=data if full_size_waits else b"",
            extent=extent,
            frames=frames if frames.count > 1 else None,
            milliseconds=milliseconds,
        )


def largest_screen() -> QSize:
    """Return a size in pixels that holds any of the screens, and at least a usual one."""
    size = _USUAL_SCREEN
    for screen in QGuiApplication.screens():
        size = size.expandedTo(screen.size() * screen.devicePixelRatio())
    return size


def _full_size(data: bytes) -> QImage:
    from annotator.media.image import images

    return to_qt(images.Frames(data).get(0)[0])


def _checkers() -> QBrush:
    """Return the pattern that shows behind a transparent image."""
    tile = QImage(16, 16, QImage.Format.Format_RGB32)
    tile.fill(QColor("#ffffff"))
    with QPainter(tile) as painter:
        for corner in (0, 8):
            painter.fillRect(corner, corner, 8, 8, QColor("#d9dce1"))
    return QBrush(tile)


class ImageView(QWidget):
    """Shows one image, under whatever editors draw on it.

    `zoom` is relative to the fit and `centre` to the image's size, so both mean the same in another slot.
    """

    moved = Signal()
    changed = Signal()  # Of `status`.

    def __init__(self, name: str) -> None:
        super().__init__()
        self.image = QImage()  # The largest size that is decoded.
        self._size = QSize(0, 0)
        self._source = b""
        self._decoding: Future[QImage] | None = None
        self._decoding_timer = QTimer(self, interval=15)
        self._decoding_timer.timeout.connect(self._take_full_size)
        self.layers = Layers()
        self.zoom = 1.0
        self.centre = QPointF(0.5, 0.5)
        self._frames: images.Frames | None = None
        self._frame = 0
        self._extent: tuple[float, ...] = ()
        self._reduced: QImage | None = None
        self._halves: list[QImage] = []
        self._last_mouse_position = QPointF()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(lambda: self._show_frame(self._frame + 1, play=True))
        self.setAccessibleName(name)
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setMinimumSize(80, 80)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def show_picture(self, picture: DecodedImage | None) -> None:
        """Show an image fitted to the view, or with None nothing."""
        self.zoom = 1.0
        self.centre = QPointF(0.5, 0.5)
        self._frame = 0
        if picture:
            self._frames = picture.frames
            self._extent = picture.extent
            self._show(list(picture.halves), picture.milliseconds, picture.size, picture.source)
        else:
            self._frames = None
            self._extent = ()
            self._show([QImage()], 0)

    def _show_frame(self, number: int, *, play: bool) -> None:
        if self._frames:
            self._frame = number % self._frames.count
            frame, milliseconds = self._frames.get(self._frame)
            self._show([to_qt(frame)], milliseconds if play else 0)

    def _show(self, halves: list[QImage], milliseconds: int, size: QSize | None = None, source: bytes = b"") -> None:
        self._timer.stop()
        self._decoding_timer.stop()
        if self._decoding:
            self._decoding.cancel()
        self._decoding = None
        self._source = source
        self._size = size or halves[0].size()
        self.image = halves[0]
        self._halves = halves
        self._reduced = None
        if self.animated and milliseconds:
            self._timer.start(milliseconds)
        self.changed.emit()
        self.update()

    def _decode_full_size(self) -> None:
        """Start decoding the full size in the background, if it was left out."""
        if self._source and not self._decoding:
            self._decoding = _executor.submit(_full_size, self._source)
            self._decoding_timer.start()

    def _take_full_size(self) -> None:
        if self._decoding and self._decoding.done():
            self._decoding_timer.stop()
            self._show([self._decoding.result(), *self._halves], 0)

    @property
    def _lacks_detail(self) -> bool:
        """Whether the view is zoomed in further than what is decoded so far."""
        return bool(self._source) and self.box().width() * self.devicePixelRatioF() > self.image.width()

    @property
    def extent(self) -> QSizeF:
        """The pixels that marks are made in: the original's, where a packet holds a scaled-down copy."""
        return QSizeF(*self._extent) if self._extent and not self.animated else QSizeF(self._size)

    @property
    def animated(self) -> bool:
        return self._frames is not None and self._frames.count > 1

    def toggle_play(self) -> None:
        """Pause an animation, or let it run on."""
        self._show_frame(self._frame, play=not self._timer.isActive())

    def step(self, frames: int) -> None:
        """Pause an animation some frames on, or back."""
        self._show_frame(self._frame + frames, play=False)

    @property
    def status(self) -> str:
        """The zoom in words, and the frame of an animation."""
        percent = f"{self._scale() * self.devicePixelRatioF():.0%}"
        if self._frames and self.animated:
            return tr("Frame {at} of {all}", at=self._frame + 1, all=self._frames.count) + " · " + percent
        return percent + "…" if self._lacks_detail else percent

    def _fit_scale(self) -> float:
        return min(self.width() / max(self._size.width(), 1), self.height() / max(self._size.height(), 1), _FIT_UP_TO)

    def _scale(self) -> float:
        return self._fit_scale() * self.zoom

    def box(self) -> QRectF:
        """Return where the whole image lies, in the widget's coordinates."""
        size = QSizeF(self._size) * self._scale()
        corner = QPointF(
            self.width() / 2 - self.centre.x() * size.width(), self.height() / 2 - self.centre.y() * size.height()
        )
        return QRectF(corner, size)

    def look_at(self, zoom: float, centre: QPointF) -> None:
        """Set the zoom and the centre, as nearly as the limits of zoom and the image's edges allow."""
        one_to_one = 1 / self.devicePixelRatioF() / self._fit_scale()
        self.zoom = min(max(zoom, min(1, one_to_one)), _MAX_SCALE / self._fit_scale())
        size = self.box().size()

        def clamped(share: float, room: float, length: float) -> float:
            margin = min(room / max(length, 1e-9), 1) / 2
            return min(max(share, margin), 1 - margin)

        self.centre = QPointF(
            clamped(centre.x(), self.width(), size.width()), clamped(centre.y(), self.height(), size.height())
        )
        if self.zoom > 1 or self._lacks_detail:
            self._decode_full_size()
        self.changed.emit()
        self.update()

    def zoom_by(self, factor: float, around: QPointF | None = None) -> None:
        """Zoom in or out, keeping one point of the view where it is: by default its middle."""
        offset = QPointF() if around is None else around - QRectF(self.rect()).center()
        point = self._shifted(self.centre, offset)
        self.look_at(self.zoom * factor, self.centre)
        self.look_at(self.zoom, self._shifted(point, -offset))
        self.moved.emit()

    def _shifted(self, share: QPointF, pixels: QPointF) -> QPointF:
        size = self.box().size()
        return share + QPointF(pixels.x() / max(size.width(), 1), pixels.y() / max(size.height(), 1))

    def pan(self, pixels: QPointF) -> None:
        """Move the view over the image."""
        self.look_at(self.zoom, self._shifted(self.centre, pixels))
        self.moved.emit()

    def toggle_fit(self) -> None:
        """Switch between fitting the image to the view and showing it pixel for pixel."""
        self.zoom_by(1 / self.devicePixelRatioF() / self._fit_scale() if abs(self.zoom - 1) < 1e-6 else 1 / self.zoom)

    def event(self, event: QEvent) -> bool:
        return (isinstance(event, QMouseEvent) and self.layers.take(event)) or super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last_mouse_position = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.pan(self._last_mouse_position - event.position())
        self._last_mouse_position = event.position()

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:
        self.toggle_fit()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.look_at(self.zoom, self.centre)

    def _reduced_to(self, wanted: QSize) -> QImage:
        """Return a smaller copy of the image to paint at a size.

        The painter's own scaling skips pixels below half size, and would make patterns that are not in the image.
        """

        def scaled(image: QImage, size: QSize) -> QImage:
            return image.scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation)

        while self._halves[-1].width() >= 2 * wanted.width() and self._halves[-1].height() > 1:
            self._halves.append(scaled(self._halves[-1], self._halves[-1].size() / 2))
        nearest = next(half for half in reversed(self._halves) if half.width() >= wanted.width())
        if self.zoom > 1:
            return nearest
        if self._reduced is None or self._reduced.size() != wanted:
            self._reduced = scaled(nearest, wanted)
        return self._reduced

    def paintEvent(self, _: QPaintEvent) -> None:
        if self.image.isNull():
            return
        ratio = self.devicePixelRatioF()
        box = self.box()
        shown = self.image
        box.moveTopLeft(QPointF((box.topLeft() * ratio).toPoint()) / ratio)  # On whole pixels, so that 1:1 is exact.
        wanted = (box.size() * ratio).toSize()
        if 0 < wanted.width() < shown.width() and wanted.height():
            shown = self._reduced_to(wanted)
        with QPainter(self) as painter:
            if shown.hasAlphaChannel():
                painter.fillRect(box.intersected(QRectF(self.rect())), _checkers())
            sharp = abs(wanted.width() - shown.width()) <= 1 or self._scale() * ratio > _FIT_UP_TO
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not sharp)
            painter.drawImage(box, shown)
            self.layers.paint(painter)
