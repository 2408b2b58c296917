"""Images as a kind of medium."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from annotator.media.media_kind import LowestValue, MediaKind, TypedBytes
from annotator.media.traits import MediaTrait
from annotator.model.settings import Kind, MarkUnit

if TYPE_CHECKING:
    from annotator.media.reencoding import ImageEncoding

SIZE = "image size"


class ImageKind(MediaKind["ImageEncoding"]):
    """The extent of an image is its upright width and height, in pixels."""

    kind = Kind.IMAGE
    endings = ("jpg", "jpeg", "png", "webp", "gif", "tif", "tiff", "bmp", "avif")
    mark_unit = MarkUnit.PIXELS
    link_text = "![Image]"
    usual_seconds = 4.0

    def clean(self, data: bytes) -> TypedBytes:
        from annotator.media.image import images

        return images.clean(data)

    def extent(self, data: bytes) -> tuple[float, ...]:
        from annotator.media.image import images

        return images.upright_size(data)

    def form_traits(
        self, data: bytes, extent: tuple[float, ...], *, compared: bool, with_loudness: bool
    ) -> list[MediaTrait]:
        width, height = extent
        return [MediaTrait(SIZE, f"{width:.0f} x {height:.0f}", width * height)]

    def encoding_traits(self, data: bytes, media_type: str) -> list[MediaTrait]:
        from annotator.media.image import image_encoding

        return image_encoding.describe(data)

    def common_encoding(self, files: Iterable[bytes]) -> "ImageEncoding":
        from annotator.media import reencoding

        return reencoding.image_encoding(files)

    def reencode(self, data: bytes, encoding: "ImageEncoding") -> TypedBytes:
        from annotator.media import reencoding

        return reencoding.picture(data, encoding)

    def levels_extent(self, differing: Collection[str]) -> bool:
        return True

    def level(
        self,
        files: Mapping[str, bytes],
        lowest: LowestValue,
        encoding: Callable[[], "ImageEncoding"],
        *,
        change_extent: bool,
    ) -> Mapping[str, TypedBytes]:
        from annotator.media import levelling

        _, width, height = lowest(SIZE, lambda image: (image.amount(SIZE), *map(int, image.extent)))
        return levelling.pictures(files, mode=encoding().mode, size=(width, height) if change_extent else None)
