"""Publishes guidelines, and takes the images and clips that they show into the study."""

import re
from pathlib import Path
from urllib.parse import unquote

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.formats import study_toml
from annotator.lead.core.examples import guideline_examples
from annotator.lead.core.guideline import guideline_outline
from annotator.media import media_files
from annotator.model.settings import Kind
from annotator.model.tasks import media_in_guideline
from annotator.model.transcript import MEDIA_LINK
from annotator.questions.text import check_text
from annotator.store import contents, open_half
from annotator.store.file import File
from annotator.store.key import ledger

_ADDRESS = r"(?:<(?P<bracketed>[^<>\n]+)>|(?P<bare>(?:[^\s()]|\([^\s()]*\))+))"
# Code is matched too, so that a link inside it is passed over.
_LINK = re.compile(
    r"^ {0,3}(?P<fence>```+|~~~+)(?s:.*?)^ {0,3}(?P=fence)|(?P<ticks>`+)[^\n]+?(?P=ticks)"
    rf"|(?P<opening>\]\(|^ {{0,3}}\[[^\]\n]+\]:)[ \t]*{_ADDRESS}",
    re.MULTILINE,
)
_ON_THE_WEB = re.compile(r"(?!file:)\w\w+:|//", re.IGNORECASE)


def _store(file: File, path: Path) -> str:
    """Store an image or a clip in the study, and return the address that links to it."""
    try:
        kind = media_files.medium_of(path)
        if kind is None:
            raise InputError("it is not named as an image or a clip. Use PNG, JPEG, WAV, MP3 or the like.")
        return MEDIA_LINK + contents.add_media(file, *media_files.measured(*media_files.read(path, kind)))["media"]
    except InputError as error:
        raise InputError(f"The guideline cannot show {quoted(path.name)}: {error}") from None


def attach(file: File, path: Path, caption: str) -> str:
    """Store an image or a clip, and return the Markdown that shows it."""
    caption = re.sub(r"[\[\]\\]", r"\\\g<0>", " ".join(caption.split()))
    with file.writing():
        prefix = "!" if media_files.medium_of(path) is Kind.IMAGE else ""
        return f"{prefix}[{caption}]({_store(file, path)})"


def publish_file(file: File, path: Path) -> int:
    """Publish a Markdown file as the guideline, and return its version."""
    text = study_toml.text_of(path)
    if not text.strip():
        raise InputError(f"{path} is empty. Check that it is the right file, and that it was saved.")
    return publish(file, text, path.parent)


def publish(file: File, text: str, folder: Path | None) -> int:
    """Publish a text as the guideline, and return its version.

    Links to media in `folder` become links into the study, so that they travel in packets without their names.
    The outline's placeholders are left out.
    """

    def store_linked_medium(link: re.Match[str]) -> str:
        name = unquote(link["bracketed"] or link["bare"] or "").replace("\\", "/")
        if folder is None or _ON_THE_WEB.match(name) or not media_files.medium_of(Path(name)):
            return link[0]
        if ":" in name or "\0" in name or not media_files.lies_in(folder / name, folder):
            raise InputError(f"The guideline shows {quoted(name)}, which lies outside its folder. Move it in.")
        space = " " if link["opening"].endswith(":") else ""
        return link["opening"] + space + _store(file, folder / name)

    with file.writing():
        text = guideline_examples.carried(file, _LINK.sub(store_linked_medium, check_text(text)))
        lacking = [media_id for media_id in media_in_guideline(text) if not contents.has_media(file, media_id)]
        if lacking:
            raise InputError(
                f"The guideline shows {quoted(MEDIA_LINK + lacking[0])}, which this study does not hold. "
                "Add the file again."
            )
        open_half.publish_guideline(file, guideline_outline.without_placeholders(text))
        if ledger.guideline_draft(file) == text:
            ledger.save_guideline_draft(file, None)
        return open_half.guideline(file).version
