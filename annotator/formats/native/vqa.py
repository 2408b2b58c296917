"""VQA: a file of questions, one of answers, and COCO's images, whose names follow from their ids."""

import re
from collections import Counter

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, rest
from annotator.formats.native.files import Head, medium
from annotator.formats.table.rows import as_text


def _has_questions(head: Head) -> bool:
    return head.suffix == ".json" and head.mentions("questions", "image_id", "question_id")


def _has_answers(head: Head) -> bool:
    return head.suffix == ".json" and head.mentions("annotations", "question_id", "answers", "answer_id")


def _read(reading: NativeRead) -> Dataset:
    examples = []
    for head in sorted(reading.heads, key=_has_answers):
        document = reading.document(head.path)
        split = re.sub("-dev", "", document.get("data_subtype", ""))
        for row in reading.records(head.path, document["annotations" if _has_answers(head) else "questions"]):
            cells = row.cells
            example = NativeItem(
                row, as_text(cells["question_id"]), {}, metadata=rest(cells, "question_id", "question")
            )
            if _has_answers(head):
                votes = Counter(answer["answer"] for answer in cells["answers"])
                example.labels["answer"] = cells.get("multiple_choice_answer") or votes.most_common(1)[0][0]
                reading.note("The commonest answer is the label, and all the answers are metadata")
            else:
                folders = [base / inner for base in (head.path.parent, head.root) for inner in ("", split, "images")]
                image = medium(f"COCO_{split}_{int(cells['image_id']):012}.jpg", *folders)
                example.fields = {"image": image, "question": cells["question"]}
            examples.append(example)
    return Dataset(examples, "visual-question")


FORMAT = NativeFormat(
    "VQA",
    claims=lambda head: _has_questions(head) or _has_answers(head),
    read=_read,
    labelled=_has_answers,
    has_items=_has_questions,
)
