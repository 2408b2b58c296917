"""Reads a written page, and makes the return that it would save, without a browser."""

import hashlib
import json
import re

from annotator.model.tasks import random_id


def block(page, name):
    """The value of one of a page's blocks of JSON."""
    text = page.read_text(encoding="utf-8")
    return json.loads(re.search(rf'<script type="application/json" id="{name}">(.*?)</script>', text)[1])


def task_ids(page):
    return [entry["id"] for entry in block(page, "queue")]


def open_ids(page):
    return [entry["id"] for entry in block(page, "queue") if "judgments" not in entry]


def work_on(page, answers, count=None):
    """The content of a return in which the page's first `count` open tasks have these answers."""
    study = block(page, "study")
    judgment = {
        "replaces": None,
        "revision": 1,
        "skipped": False,
        "answers": answers,
        "flags": [],
        "note": "",
        "seconds": 2.5,
        "guideline": study["guideline"]["version"],
        "created": "2026-03-01T10:00:00Z",
        "declined": False,
        "form_version": study["form"]["version"],
    }
    return {key: study[key] for key in ("study", "rater", "name", "cover", "guidelines")} | {
        "deliveries": [study["cover"]["id"]],
        "stamp": {"id": random_id(), "computer": "abc", "fresh": not study["is_later"]},
        "former_stamps": [],
        "tasks": {entry["id"]: entry["fingerprint"] for entry in block(page, "queue")},
        "lessons_read": {},
        "judgments": [judgment | {"id": random_id(), "task": task} for task in open_ids(page)[:count]],
        "intakes": [],
    }


def save_return(path, work):
    """Write a return with a right checksum. `work` is its content, or its second line as text."""
    line = work if isinstance(work, str) else json.dumps(work)
    checksum = hashlib.sha256(line.encode()).hexdigest()
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(f'{{"annotator_return":1,"sha256":"{checksum}"}}\n{line}\n'.encode())
    return path
