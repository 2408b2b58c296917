"""Presents the images in transcripts as outputs, so that they are compared and remedied like any other."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.lead.checks import media_traits
from annotator.lead.checks.checked_content import ContentChange, Hit, ItemContent, Material, Problem
from annotator.media.traits import Description
from annotator.model import transcript
from annotator.model.settings import Kind
from annotator.model.transcript import ASSISTANT, MEDIA_LINK
from annotator.store.file import File


class TranscriptImages:
    """The images that raters get in the outputs' transcripts.

    Each stands as an item of its own, since the images of two runs are not of the same thing. Of the images of one
    system and item that are alike, only the first is `compared`: how many screenshots an agent takes is its behaviour.
    """

    def __init__(self, material: Material) -> None:
        self.descriptions: dict[ItemContent, Description] = {}
        self.compared: dict[ItemContent, Description] = {}
        self.unreadable: list[Hit] = []
        self._images: dict[str, ItemContent] = {}  # By link.
        self._runs: dict[ItemContent, list[ItemContent]] = defaultdict(list)  # That each compared image stands for.
        firsts: dict[Hashable, ItemContent] = {}
        for run in material.runs:
            for link in dict.fromkeys(transcript.images(run.turns)):
                advance()
                try:
                    image = self._read(material.file, run, link)
                except InputError as error:
                    self.unreadable.append(Hit(run, f"{run.name}: {error}"))
                    continue
                description = self.descriptions[image]
                alike = (run.name, run.item, *description.form, *description.encoding)
                if alike not in firsts:
                    firsts[alike] = replace(image, name=run.name, item_id=run.item_id, item=len(firsts))
                    self.compared[firsts[alike]] = description
                self._runs[firsts[alike]].append(run)

    def _read(self, file: File, run: ItemContent, link: str) -> ItemContent:
        """Return an image as an output, and describe it the first time."""
        if link not in self._images:
            stored = {"media": link.removeprefix(MEDIA_LINK)}
            image = replace(run, item=len(self._images), kind=Kind.IMAGE, stored=stored, texts=(), turns=())
            self.descriptions[image] = media_traits.describe(file, image, compared=True, with_loudness=False)
            self._images[link] = image
        return self._images[link]

    def _hits(self, problem: Problem) -> Iterator[Hit]:
        for hit in problem.hits:
            yield from (Hit(run, hit.excerpt) for run in self._runs[hit.part])

    def _of_runs(self, change: ContentChange | None) -> ContentChange | None:
        if not change:
            return None

        def make(run: ItemContent) -> str:
            def changed(link: str) -> str:
                if link not in self._images:
                    return link
                stored = change.make(self._images[link])
                assert isinstance(stored, dict)
                return MEDIA_LINK + stored["media"]

            return transcript.stored(transcript.with_images(transcript.turns(str(run.stored), ASSISTANT), changed))

        return ContentChange(make, whole=True)

    def of_runs(self, problem: Problem) -> Problem:
        """Turn a problem of the images into one of the runs that show them."""
        return replace(
            problem,
            hits=list(self._hits(problem)),
            change=self._of_runs(problem.change),
            reencoding=self._of_runs(problem.reencoding),
        )
