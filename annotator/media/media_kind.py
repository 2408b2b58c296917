"""What the program needs to know about a kind of medium, such as images."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import ClassVar, Generic, TypeVar

from annotator.media.traits import Description, MediaTrait
from annotator.model.settings import Kind, MarkUnit

Encoding = TypeVar("Encoding")
TypedBytes = tuple[bytes, str]  # A file, and its media type.
# Takes a trait's name and a way to read its value, and returns the lowest value among an item's outputs.
LowestValue = Callable[[str, Callable[[Description], tuple[int, ...]]], tuple[int, ...]]


class MediaKind(ABC, Generic[Encoding]):
    """One kind of medium. Subclasses import their decoders when first used, so that a rater's window starts quickly."""

    kind: ClassVar[Kind]  # Its value is also the first half of its media types, as in "image/png".
    endings: ClassVar[tuple[str, ...]]
    mark_unit: ClassVar[MarkUnit]
    link_text: ClassVar[str]  # The first half of a Markdown link that shows such a medium in a guideline.
    usual_seconds: ClassVar[float]  # The time that a rater spends on one, for estimates of the workload.

    @abstractmethod
    def clean(self, data: bytes) -> TypedBytes:
        """Return the same content without its tags. Raise InputError for a file that cannot be read."""

    @abstractmethod
    def extent(self, data: bytes) -> tuple[float, ...]:
        """Return the size that marks on the medium must fit in."""

    @abstractmethod
    def form_traits(
        self, data: bytes, extent: tuple[float, ...], *, compared: bool, with_loudness: bool
    ) -> list[MediaTrait]:
        """Return what a rater could notice about a file. Slow measurements are made only if it will be `compared`."""

    @abstractmethod
    def encoding_traits(self, data: bytes, media_type: str) -> list[MediaTrait]:
        """Return what a script could learn about the encoder that wrote a file."""

    @abstractmethod
    def common_encoding(self, files: Iterable[bytes]) -> Encoding:
        """Choose one lossless encoding that holds all these files."""

    @abstractmethod
    def reencode(self, data: bytes, encoding: Encoding) -> TypedBytes:
        """Write the same content in another encoding."""

    @abstractmethod
    def levels_extent(self, differing: Collection[str]) -> bool:
        """Tell whether levelling should change the files' extent, given the traits that tell systems apart."""

    @abstractmethod
    def level(
        self, files: Mapping[str, bytes], lowest: LowestValue, encoding: Callable[[], Encoding], *, change_extent: bool
    ) -> Mapping[str, TypedBytes]:
        """Give one item's outputs the same form, and return them by system."""
