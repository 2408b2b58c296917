"""Exports final marks as COCO, SQuAD and CoNLL."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

from annotator.formats.out import coco, conll, squad
from annotator.formats.table.rows import as_text
from annotator.lead.export.labelled_items import LabelledItem, LabelledItems
from annotator.lead.export.records import question_field
from annotator.model.settings import About
from annotator.model.values import Target
from annotator.store.key import items

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,14}")


def _upright(labelled_items: LabelledItems, name: str) -> str:
    """Return the path of an upright copy of an image, or its own path if it needs none.

    Most readers of COCO pass over an EXIF orientation, so an image that has one is turned for them.
    """
    from PIL import ExifTags, Image

    from annotator.media.image import images

    if not labelled_items.media:
        return name
    path = labelled_items.media.parent / name
    with Image.open(path) as image:
        if image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
            return name
    turned = path.with_name(f"{path.stem}.upright.png")
    images.decode(path.read_bytes()).save(turned)
    labelled_items.omissions.remark("Images with an EXIF orientation were written upright, as PNG.")
    return turned.relative_to(labelled_items.media.parent).as_posix()


def to_coco(labelled_items: LabelledItems, out: TextIO) -> int:
    """Write boxes or polygons as COCO, and return the number of images."""
    (question,) = labelled_items.questions
    ids_are_numbers = question.about is About.ITEM and all(
        _WHOLE_NUMBER.fullmatch(item.name) for item in items.every(labelled_items.file)
    )
    marked = ((labelled, target, row) for labelled in labelled_items for target, row in labelled.labels.items())
    pictures = (
        coco.CocoImage(
            id=int(row["item"]) if ids_are_numbers else number,
            file_name=labelled_items.use(_upright(labelled_items, labelled.subject(question, target))),
            width=row["frame"]["width"],
            height=row["frame"]["height"],
            origin={key: row[key] for key in ("item", "system") if row[key] is not None},
            marks=row["value"],
        )
        for number, (labelled, target, row) in enumerate(marked, 1)
    )
    return coco.write(pictures, [option.value for option in question.options], labelled_items.form.title, out)


def _texts(labelled_items: LabelledItems) -> Iterator[tuple[LabelledItem, Target, str, list[dict[str, Any]]]]:
    """Yield each marked text with its item, its target, and those of its spans that cover a word."""
    (question,) = labelled_items.questions
    for labelled in labelled_items:
        for target, row in labelled.labels.items():
            spans = [span for span in row["value"] if span["text"].strip()]
            labelled_items.omissions.add("span", "over no word", len(row["value"]) - len(spans))
            yield labelled, target, labelled.subject(question, target), spans


def to_squad(labelled_items: LabelledItems, out: TextIO) -> int:
    """Write spans as SQuAD, and return the number of questions."""
    question_key = question_field(labelled_items.questions[0], labelled_items.form.fields) or ""
    entries = (
        squad.SquadQuestion(
            id="/".join([labelled.line["id"], *target.systems]),
            title=as_text(labelled.line.get("title")) or labelled_items.form.title,
            context=text,
            question=labelled.line.get(question_key, ""),
            spans=spans,
        )
        for labelled, target, text, spans in _texts(labelled_items)
    )
    return squad.write(entries, out)


def to_conll(labelled_items: LabelledItems, out: TextIO) -> int:
    """Write spans as CoNLL, and return the number of texts."""
    written = 0
    for _, _, text, spans in _texts(labelled_items):
        if not text.strip():
            labelled_items.omissions.add("label", "on an empty text")
            continue
        kept = conll.without_overlaps(spans)
        labelled_items.omissions.add("span", "overlapping another", len(spans) - len(kept))
        conll.write(text, kept, out)
        written += 1
    return written
