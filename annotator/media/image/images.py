"""Takes an image in without its tags, and decodes it for the screen."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence

from annotator.base.errors import InputError
from annotator.base.messages import Message
from annotator.media.image import colour_profile, image_tags

MAX_PIXELS = 89_000_000
_READ = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "PPM")


@contextmanager
def _decoding_errors() -> Iterator[None]:
    """Turn whatever Pillow raises for a bad file into an InputError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Image.DecompressionBombError:
        raise InputError(Message("it has more than {0} megapixels. Scale it down.", MAX_PIXELS // 10**6)) from None
    except (OSError, ValueError, SyntaxError, EOFError, IndexError, TypeError, struct.error) as error:
        raise InputError(
            Message("it is damaged, or is no image. Use JPEG, PNG, WebP, GIF, TIFF, BMP or AVIF.")
        ) from error


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    """Open an image without decoding it. Refuse one that is too large, or that proves damaged in the block."""
    with _decoding_errors():
        image = Image.open(io.BytesIO(data), formats=_READ)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image


def clean(data: bytes) -> tuple[bytes, str]:
    """Return the same pixels with no tags, and their media type."""
    with opened(data) as image:
        kind = "JPEG" if image.format == "MPO" else str(image.format)
        if kind in image_tags.FORMATS:
            image.draft(None, (1, 1))  # A JPEG is checked at an eighth of its size.
            image.load()
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
            if orientation not in range(1, 9):
                orientation = 1
            stripped = image_tags.strip(data, kind, int(orientation), image.info.get("icc_profile"))
            return stripped, f"image/{kind.lower()}"
        # The other containers cannot shed their tags in place, so their pixels move to one that loses nothing.
        kind = "TIFF" if kind == "TIFF" or image.mode == "F" else "PNG"
        original_profile = image.info.get("icc_profile")
        profile = colour_profile.anonymous(original_profile) if original_profile else None
        frames = [ImageOps.exif_transpose(frame) for frame in ImageSequence.Iterator(image)]
        durations = [frame.info.get("duration", 100) for frame in frames]
        for frame in frames:
            frame.info = {key: value for key, value in frame.info.items() if key == "transparency"}
        saved = io.BytesIO()
        options = {"compression": "tiff_adobe_deflate"} if kind == "TIFF" else {"duration": durations}
        frames[0].save(saved, kind, save_all=len(frames) > 1, append_images=frames[1:], icc_profile=profile, **options)
        return saved.getvalue(), f"image/{kind.lower()}"


def decode(data: bytes) -> Image.Image:
    """Return the first frame: upright, in sRGB, as RGB or RGBA."""
    with opened(data) as image:
        return _for_screen(image)


def upright_size(data: bytes) -> tuple[int, int]:
    """Return an image's width and height once it is turned as its orientation tag says."""
    with opened(data) as image:
        return _upright_size(image)


def _upright_size(image: Image.Image) -> tuple[int, int]:
    turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in range(5, 9)
    return (image.height, image.width) if turned else image.size


def thumbnail(data: bytes, side: int) -> Image.Image:
    """Return the first frame, scaled to fit a square."""
    with opened(data) as image:
        image.draft(None, (side, side))
        return ImageOps.contain(_for_screen(image), (side, side))


def scaled_down(data: bytes, side: int) -> tuple[bytes, str] | None:
    """Return a smaller copy, upright and in sRGB, and its media type.

    Returns None for an image that is small enough, or that has several frames.
    """
    with opened(data) as image:
        if max(image.size) <= side or (image.format != "MPO" and getattr(image, "n_frames", 1) > 1):
            return None
        lossy = image.format in ("JPEG", "MPO")
        image.draft(None, tuple(-(-length * side // max(image.size)) for length in image.size))  # type: ignore[arg-type]
        picture = _for_screen(image)
        picture.thumbnail((side, side), Image.Resampling.LANCZOS)
        picture.info.clear()
        saved = io.BytesIO()
        picture.save(saved, "JPEG" if lossy else "PNG", quality=88)
        return saved.getvalue(), "image/jpeg" if lossy else "image/png"


class Frames:
    """An image's frames or pages, each decoded when it is asked for."""

    def __init__(self, data: bytes) -> None:
        with opened(data) as image:
            self._image = image
            self.count: int = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)

    def first_size(self) -> tuple[int, int]:
        """Return the upright size of the first frame, before any is asked for. A PNG is decoded to find its tags."""
        with _decoding_errors():
            return _upright_size(self._image)

    def first_at_half_size(self) -> Image.Image:
        """Return the first frame at half its size, in place of any `get`. A JPEG is never held at its full size."""
        full_size = self.first_size()
        with _decoding_errors():
            self._image.draft(None, (max(self._image.width // 2, 1), max(self._image.height // 2, 1)))
            frame = _for_screen(self._image)
            return frame.reduce(2) if frame.size == full_size else frame

    def get(self, number: int) -> tuple[Image.Image, int]:
        """Return a frame for the screen, and its milliseconds. The pages of a TIFF have none."""
        with _decoding_errors():
            self._image.seek(number)
            frame = _for_screen(self._image)
            milliseconds = int(self._image.info.get("duration") or 0)
            if self._image.format == "TIFF":
                return frame, 0
            # Browsers slow down frames that are too short, and animations are made to look right there.
            return frame, milliseconds if milliseconds > 10 else 100


def _for_screen(frame: Image.Image) -> Image.Image:
    """Return a frame upright, in sRGB, as RGB or RGBA."""
    profile = frame.info.get("icc_profile")
    frame.load()
    upright = frame.getexif().get(ExifTags.Base.Orientation) not in range(2, 9)
    image = frame if upright and frame.format == "JPEG" else ImageOps.exif_transpose(frame)  # That would copy it.
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if profile:
        source = image if image.mode in ("L", "CMYK") else image.convert(mode)
        # A profile that does not fit its picture is ignored, as browsers do.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(source, io.BytesIO(profile), srgb, outputMode=mode) or image
    return image if image.mode == mode else image.convert(mode)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep greys to 8 bits, with white at the top of the bits in use. Pillow's conversion would clip them."""
    import numpy as np  # Here, since ordinary photos do without its memory.

    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0).clip(0)
    peak = float(values.max())
    white = 1 if image.mode == "F" and peak <= 1 else 2 ** max(8, int(peak).bit_length()) - 1
    return Image.fromarray(np.rint(values * (255 / white)).clip(0, 255).astype(np.uint8))
