"""The images and clips of a page, each converted for browsers and written once."""

import hashlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from annotator.base.errors import InputError
from annotator.browser import document
from annotator.media.media_kind import TypedBytes
from annotator.model.tasks import Media
from annotator.questions.form import Form

Key = TypeVar("Key", bound=Hashable)
_UNREADABLE: TypedBytes = (b"", "application/octet-stream")  # The page then says that it cannot show the medium.


class MediaTable:
    """Names media by the order in which they are first shown, and makes the blocks that hold them.

    A medium is in the page only once its block is passed to `keep`. Until then, each task that shows it gets the block.
    """

    def __init__(self, form: Form) -> None:
        self._match_loudness = form.rating.match_loudness
        self._names: dict[tuple[str, ...], str] = {}
        self._new: dict[str, str] = {}  # Blocks by name.
        self._kept: set[str] = set()

    def add(self, medium: Media) -> str:
        """Add an image, or a clip that is no part of a task, and return its block's name."""
        from annotator.media.image import browser_images

        if medium.type.startswith("audio/"):
            return self._add_clips([medium], match_loudness=False)[medium.id]
        name = self._name(medium.id)
        if self._lacks(name):
            try:
                first, *later = browser_images.pages(medium.read())
            except InputError:
                first = _UNREADABLE
                later = []
            blocks = [document.bytes_block(f"{name}-{number}", *page) for number, page in enumerate(later, 1)]
            self._new[name] = document.bytes_block(name, *first) + "".join(blocks)
        return name

    def add_together(self, clips: Mapping[Key, Media]) -> dict[Key, str]:
        """Add all clips of a task, at one loudness if the study wants that, and return their blocks' names."""
        names = self._add_clips(list(clips.values()), match_loudness=self._match_loudness)
        return {key: names[clip.id] for key, clip in clips.items()}

    def take_new(self) -> list[str]:
        """Return the blocks that the page lacks for the media that were added since the last call."""
        blocks = list(self._new.values())
        self._new = {}
        return blocks

    def keep(self, blocks: Iterable[str]) -> list[str]:
        """Count blocks from `take_new` as part of the page, and return those that it did not have yet."""
        lacking = {_name_of(block): block for block in blocks if _name_of(block) not in self._kept}
        self._kept.update(lacking)
        return list(lacking.values())

    def _name(self, *identity: str) -> str:
        return self._names.setdefault(identity, f"m{len(self._names)}")

    def _lacks(self, name: str) -> bool:
        return name not in self._kept and name not in self._new

    def _add_clips(self, clips: Sequence[Media], *, match_loudness: bool) -> dict[str, str]:
        """Add clips that are heard together, and return their blocks' names by their ids."""
        from annotator.media.audio import browser_clips

        stored = {clip.id: (clip.read(), clip.type) for clip in clips}
        try:
            files = browser_clips.playable(stored, match_loudness=match_loudness) if stored else {}
        except InputError:
            files = dict.fromkeys(stored, _UNREADABLE)
        names = {}
        for media_id, (data, media_type) in files.items():
            # By content, since a clip's format and gain can depend on the clips beside it.
            name = self._name(hashlib.sha256(data).hexdigest(), media_type)
            if self._lacks(name):
                self._new[name] = document.bytes_block(name, data, media_type)
            names[media_id] = name
        return names


def _name_of(block: str) -> str:
    start = block.index('id="') + len('id="')
    return block[start : block.index('"', start)]
