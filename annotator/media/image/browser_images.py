"""Makes an image look in any browser as it does in the window.

The format of the result depends only on the format of the stored file, so converting tells no system from another.
"""

import io
import re

from PIL import ExifTags, Image, ImageChops

from annotator.media.image import image_tags, images
from annotator.media.media_kind import TypedBytes

# The window leaves these alone or applies them itself, and browsers differ among themselves.
_PNG_CHUNKS_TO_SETTLE = (b"iCCP", b"gAMA", b"cHRM", b"sRGB", b"cICP", b"eXIf")
_PNG_BIT_DEPTH_AT = 24
_GIF_LOOP = re.compile(rb"!\xff\x0bNETSCAPE2\.0\x03\x01..\0", re.DOTALL)
_GIF_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0"
_BEST_QUALITY: dict[str, dict[str, object]] = {
    "JPEG": {"quality": 100, "subsampling": 0},
    "PNG": {},
    "WEBP": {"lossless": True, "exact": True},
}


def pages(data: bytes) -> list[TypedBytes]:
    """Return a stored image as one file that browsers show rightly, or a TIFF as one PNG for each page."""
    with images.opened(data) as image:
        image_format = str(image.format)
        if image_format == "GIF":
            return [(_looping_gif(data), "image/gif")]
        if image_format not in _BEST_QUALITY:
            frames = images.Frames(data)
            return [_encoded([frames.get(number)], "PNG") for number in range(frames.count)]
        if image_format == "JPEG" and (bare := _without_idle_profile(image, data)):
            return [(bare, "image/jpeg")]
        if _shows_rightly(image, data):
            return [(data, f"image/{image_format.lower()}")]
    frames = images.Frames(data)
    return [_encoded([frames.get(number) for number in range(frames.count)], image_format)]


def _shows_rightly(image: Image.Image, data: bytes) -> bool:
    """Tell whether browsers show a JPEG, PNG or WebP file as the window does."""
    stops = getattr(image, "is_animated", False) and image.info.get("loop")  # The window repeats it for ever.
    if stops or image.info.get("icc_profile"):
        return False
    if image.format == "JPEG":  # Every browser turns it upright.
        return image.mode != "CMYK"
    if image.format == "PNG":
        header = data[: data.index(b"IDAT")]
        return data[_PNG_BIT_DEPTH_AT] <= 8 and not any(name in header for name in _PNG_CHUNKS_TO_SETTLE)
    return "exif" not in image.info


def _without_idle_profile(image: Image.Image, data: bytes) -> bytes | None:
    """Return a JPEG without its colour profile, if that changes no colour. Most photographs have such a profile."""
    if not image.info.get("icc_profile") or image.mode == "CMYK":
        return None
    bare = image_tags.strip(data, "JPEG", image.getexif().get(ExifTags.Base.Orientation, 1), None)
    difference = ImageChops.difference(images.decode(data), images.decode(bare))
    beyond_rounding = difference.point(lambda level: level > 1)
    return None if beyond_rounding.getbbox() else bare


def _looping_gif(data: bytes) -> bytes:
    """Return a GIF that repeats for ever, if it is animated."""
    if images.Frames(data).count == 1:
        return data
    flags = data[10]
    palette_end = 13 + (3 << ((flags & 7) + 1) if flags & 0x80 else 0)
    return b"GIF89a" + data[6:palette_end] + _GIF_LOOP_FOREVER + _GIF_LOOP.sub(b"", data[palette_end:], count=1)


def _encoded(frames: list[tuple[Image.Image, int]], image_format: str) -> TypedBytes:
    """Write frames, each with its milliseconds, as a file with no tags."""
    mode = "RGBA" if any(frame.mode == "RGBA" for frame, _ in frames) else "RGB"
    pictures = [frame.convert(mode) for frame, _ in frames]
    for picture in pictures:
        picture.info.clear()
    options = dict(_BEST_QUALITY[image_format])
    if len(pictures) > 1:
        durations = [milliseconds for _, milliseconds in frames]
        options |= {"save_all": True, "append_images": pictures[1:], "duration": durations, "loop": 0}
    saved = io.BytesIO()
    pictures[0].save(saved, image_format, **options)
    return images.clean(saved.getvalue())
