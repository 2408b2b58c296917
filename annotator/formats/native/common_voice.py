"""Common Voice: a table of sentences and votes, with a folder of clips."""

from pathlib import Path

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, rest
from annotator.formats.native.files import medium

_COLUMNS = ("path", "sentence", "up_votes", "down_votes")


def _read(reading: NativeRead) -> Dataset:
    examples: dict[str, NativeItem] = {}
    for head in reading.heads:
        for row in reading.table(head.path, _COLUMNS):
            cells = row.cells
            here = head.path.parent
            fields = {"sentence": cells["sentence"], "audio": medium(cells["path"], here / "clips", here)}
            example = NativeItem(row, Path(cells["path"]).stem, fields, metadata=rest(cells, "sentence", "path"))
            up = int(cells["up_votes"] or 0)
            down = int(cells["down_votes"] or 0)
            if up != down and max(up, down) > 1:  # It takes two votes to settle a clip.
                example.labels["valid"] = "yes" if up > down else "no"
            examples.setdefault(example.id, example)  # train.tsv repeats rows of validated.tsv.
    return Dataset(list(examples.values()), "clip-validation")


FORMAT = NativeFormat("Common Voice", lambda head: head.has(*_COLUMNS), _read, is_flat=False)
