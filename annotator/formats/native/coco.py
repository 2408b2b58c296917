"""COCO's instances: images, with a box and an outline for each object."""

from collections.abc import Mapping
from typing import Any

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, box, outline, rest
from annotator.formats.native.files import Head, medium
from annotator.formats.table.rows import as_text


def _recognises(head: Head) -> bool:
    if head.suffix != ".json" or not head.text.startswith("{"):
        return False
    starts_with_images = head.mentions("images", "file_name", "height", "width")
    return starts_with_images or head.mentions("annotations", "bbox", "category_id")


def _read(reading: NativeRead) -> Dataset:
    examples: list[NativeItem] = []
    names: dict[str, None] = {}
    for head in reading.heads:
        document = reading.document(head.path)
        here = head.path.parent
        if "categories" not in document:
            reading.note("Left out: files with no categories, such as captions", head.path)
            continue
        categories = {category["id"]: as_text(category["name"]) for category in document["categories"]}
        names |= dict.fromkeys(categories.values())
        split = head.stem.rpartition("_")[2]
        folders = [here]
        for base in (here, head.root, here.absolute().parent):
            folders += [base / "images", base / split, base / f"images/{split}"]
        images = {}
        for row in reading.records(head.path, document["images"]):
            cells = row.cells
            fields = {"image": medium(cells["file_name"], *folders)}
            example = NativeItem(row, as_text(cells["id"]), fields, metadata=rest(cells, "id"))
            example.labels = {"objects": []} if "annotations" in document else {}
            images[cells["id"]] = example
        for row in reading.records(head.path, document.get("annotations", [])):
            cells = row.cells
            if cells["image_id"] not in images or cells["category_id"] not in categories:
                row.refuse(
                    "this annotation's image or category is not listed in the file. List it, or remove the annotation."
                )
            _add_marks(reading, images[cells["image_id"]], cells, {"label": categories[cells["category_id"]]})
        examples += images.values()
    questions = [{"name": "objects", "type": "boxes", "prompt": "Draw a box around each object.", "tolerance": 0.3}]
    if any("outlines" in example.labels for example in examples):
        questions.append(
            {
                "name": "outlines",
                "type": "polygons",
                "prompt": "Outline each object.",
                "tolerance": 0.2,
                "required": False,
            }
        )
    questions = [question | {"options": list(names)} for question in questions]
    return Dataset(examples, "image-boxes", {"questions": questions})


def _add_marks(reading: NativeRead, example: NativeItem, cells: Mapping[str, Any], label: Mapping[str, str]) -> None:
    """Add an annotation's box and its outlines to the labels of its image."""
    size = (example.metadata["width"], example.metadata["height"])
    where = f"annotation {cells.get('id')}"
    if cells.get("iscrowd"):
        reading.note("Left out: crowd regions", where)
        return
    x, y, width, height = cells["bbox"]
    example.labels["objects"].append({**box(x, y, x + width, y + height, size), **label})
    parts = cells.get("segmentation") or []
    if isinstance(parts, dict):
        reading.note("Left out: masks in run-length encoding, whose boxes are kept", where)
        return
    if len(parts) > 1:
        reading.note("An object in several pieces has an outline for each", where)
    for part in parts:
        points = zip(part[::2], part[1::2], strict=True)
        example.labels.setdefault("outlines", []).append({**outline(points, size), **label})


FORMAT = NativeFormat("COCO", _recognises, _read, labelled=lambda head: "image_info" not in head.stem)
