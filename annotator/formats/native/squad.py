"""SQuAD 1.1 and 2.0, and sets in their form: articles, paragraphs, questions and answer spans."""

import re
from collections import Counter

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, rest
from annotator.formats.table.rows import as_text


def _read(reading: NativeRead) -> Dataset:
    examples = []
    for head in reading.heads:
        # Translations such as xquad.ar.json repeat the original's ids.
        language = re.fullmatch(r"xquad\.([a-z]{2})", head.stem)
        prefix = ""
        if language:
            prefix = f"{language[1]}/"
        elif len(reading.heads) > 1:
            prefix = f"{head.stem}/"
        questions = [
            question | {"context": paragraph["context"], "title": article.get("title")}
            for article in reading.document(head.path)["data"]
            for paragraph in article["paragraphs"]
            for question in paragraph["qas"]
        ]
        for row in reading.records(head.path, questions):
            cells = row.cells
            fields = {"question": cells["question"], "passage": cells["context"]}
            name = prefix + as_text(cells["id"])
            example = NativeItem(row, name, fields, metadata=rest(cells, "id", "question", "context"))
            if language:
                example.metadata["language"] = language[1]
            if cells.get("answers") or cells.get("is_impossible"):
                spans = Counter((answer["answer_start"], answer["text"]) for answer in cells.get("answers", []))
                example.labels["answer"] = [
                    {"start": start, "end": start + len(text), "text": text}
                    for (start, text), _ in spans.most_common(1)
                ]
                if len(spans) > 1:
                    reading.note("Of several answers the commonest is the label, and all are metadata", example.id)
            examples.append(example)
    return Dataset(examples, "answer-span")


FORMAT = NativeFormat(
    "SQuAD", lambda head: head.suffix == ".json" and head.mentions("data", "paragraphs", "qas"), _read
)
