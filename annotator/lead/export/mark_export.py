"""Final marks as COCO, SQuAD and CoNLL."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

from annotator.formats.out import coco, conll, squad
from annotator.formats.table.rows import as_text
from annotator.lead.export.final_labels import Final, Finals
from annotator.lead.export.records import question_field
from annotator.model.settings import About
from annotator.model.values import Target
from annotator.store.key import items

_WHOLE = re.compile(r"0|[1-9][0-9]{0,14}")


def _upright(finals: Finals, name: str) -> str:
    """Most readers of COCO pass over an EXIF orientation, so an image that has one is turned for them."""
    from PIL import ExifTags, Image

    from annotator.media.image import images

    if not finals.media:
        return name
    path = finals.media.parent / name
    with Image.open(path) as image:
        if image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
            return name
    turned = path.with_name(f"{path.stem}.upright.png")
    images.decode(path.read_bytes()).save(turned)
    finals.left.remark("Images with an EXIF orientation were written upright, as PNG.")
    return turned.relative_to(finals.media.parent).as_posix()


def to_coco(finals: Finals, out: TextIO) -> int:
    (question,) = finals.questions
    own_ids = question.about is About.ITEM and all(_WHOLE.fullmatch(one.name) for one in items.every(finals.file))
    marked = ((final, target, row) for final in finals for target, row in final.labels.items())
    pictures = (
        coco.CocoImage(
            int(row["item"]) if own_ids else number,
            finals.use(_upright(finals, final.subject(question, target))),
            row["frame"]["width"],
            row["frame"]["height"],
            {key: row[key] for key in ("item", "system") if row[key] is not None},
            row["value"],
        )
        for number, (final, target, row) in enumerate(marked, 1)
    )
    return coco.write(pictures, [option.value for option in question.options], finals.form.title, out)


def _texts(finals: Finals) -> Iterator[tuple[Final, Target, str, list[dict[str, Any]]]]:
    (question,) = finals.questions
    for final in finals:
        for target, row in final.labels.items():
            spans = [one for one in row["value"] if one["text"].strip()]
            finals.left.add("span", "over no word", len(row["value"]) - len(spans))
            yield final, target, final.subject(question, target), spans


def to_squad(finals: Finals, out: TextIO) -> int:
    asking = question_field(finals.questions[0], finals.form.fields) or ""
    entries = (
        squad.SquadQuestion(
            "/".join([final.line["id"], *target.systems]),
            as_text(final.line.get("title")) or finals.form.title,
            text,
            final.line.get(asking, ""),
            spans,
        )
        for final, target, text, spans in _texts(finals)
    )
    return squad.write(entries, out)


def to_conll(finals: Finals, out: TextIO) -> int:
    written = 0
    for _, _, text, spans in _texts(finals):
        if not text.strip():
            finals.left.add("label", "on an empty text")
            continue
        kept = conll.apart(spans)
        finals.left.add("span", "overlapping another", len(spans) - len(kept))
        conll.write(text, kept, out)
        written += 1
    return written
