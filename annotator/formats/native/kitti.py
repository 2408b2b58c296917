"""KITTI's objects: a text file of boxes in label_2 for each image in image_2."""

import math
import re

from annotator.base.errors import InputError
from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, box
from annotator.formats.native.files import Head, medium, plain_lines
from annotator.formats.table.rows import TableRow

_LINE = re.compile(r"[A-Za-z_]+( +-?[\d.]+){14,15} *")
_CLASSES = ("Car", "Van", "Truck", "Pedestrian", "Person_sitting", "Cyclist", "Tram", "Misc")


def _recognises(head: Head) -> bool:
    if head.suffix != ".txt":
        return False
    return bool(_LINE.fullmatch(head.text.splitlines()[0])) if head.text else head.path.parent.name == "label_2"


def _read(reading: NativeRead) -> Dataset:
    examples = []
    names = dict.fromkeys(_CLASSES)
    for head in reading.heads:
        here = head.path.absolute().parent
        boxes = []
        texts = plain_lines(head.path, reading.encoding)
        for line, text in enumerate(texts, 1):
            reading.place = f"{head.path}, line {line}"
            if not text.strip():
                continue
            if not _LINE.fullmatch(text):
                raise InputError(f"{reading.place}: this is not a class and 14 numbers. Correct the line.")
            label, *numbers = text.split()
            if label == "DontCare":
                reading.note("Left out: DontCare regions", reading.place)
                continue
            left, top, right, bottom = map(float, numbers[3:7])
            boxes.append({**box(left, top, right, bottom, (math.inf, math.inf)), "label": label})
            names[label] = None
        fields = {"image": medium(f"{head.stem}.png", here.parent / "image_2", here)}
        row = TableRow(str(head.path), 1, {}, False)
        examples.append(NativeItem(row, head.stem, fields, metadata={"lines": texts}, labels={"objects": boxes}))
    reading.note("Truncation, occlusion and the boxes in 3D are kept as metadata only")
    objects = {"prompt": "Draw a box around each object.", "options": list(names)}
    return Dataset(examples, "image-boxes", changes={"objects": objects})


FORMAT = NativeFormat("KITTI", _recognises, _read)
