"""Reads releases with `datasets` and `mlcroissant`, and compares every cell with the release's own JSON Lines.

It imports nothing of Annotator, so it can run in an environment of its own, and it uses no network:

    python benchmarks/release_readers.py FOLDER...

With no argument, it takes the folders from standard input, one on each line.
"""

import json
import os
import sys
import tempfile
from contextlib import chdir
from pathlib import Path


def _lines(folder, name):
    return [json.loads(line) for line in (folder / "data" / f"{name}.jsonl").read_bytes().splitlines()]


def _plain(value, folder):
    """A cell as the JSON Lines have it. Embedded media must be the files that they name."""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list):
        return [_plain(one, folder) for one in value]
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        assert value["bytes"] == (folder / value["path"]).read_bytes()
        return value["path"]
    if isinstance(value, dict):
        return {key.rpartition("/")[2]: _plain(one, folder) for key, one in value.items()}
    return value


def _same(found, expected, place):
    assert len(found) == len(expected), f"{place}: {len(found)} rows for {len(expected)}"
    for one, other in zip(found, expected, strict=True):
        assert one == other, f"{place}: read {one}, where the file has {other}"
    return len(found)


def with_datasets(folder):
    import datasets

    datasets.disable_progress_bars()
    # Its cache would take two releases for one if their folders had the same name.
    datasets.config.HF_DATASETS_CACHE = Path(tempfile.mkdtemp(dir=os.environ["HF_HOME"]))
    assert "id" in next(iter(datasets.load_dataset(str(folder)).values())).column_names
    with chdir(folder):  # The card's own example.
        exec((folder / "README.md").read_text(encoding="utf-8").split("```python\n")[1].split("```")[0], {})
    rows = 0
    for config in datasets.get_dataset_config_names(str(folder)):
        for split, table in datasets.load_dataset(str(folder), config).items():
            name = config if (folder / "data" / f"{config}.jsonl").exists() else f"{config}-{split}"
            rows += _same(_plain(table.data.to_pylist(), folder), _lines(folder, name), name)
            for column, feature in table.features.items():
                if isinstance(feature, datasets.Image):
                    assert all(row[column].width for row in table)
    return rows


def with_croissant(folder):
    import mlcroissant

    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert not dataset.metadata.issues.errors
    assert dataset.metadata.data_annotation_protocol
    assert dataset.metadata.annotations_per_item
    names = [one.id for one in dataset.metadata.record_sets]
    return sum(_same(_plain(list(dataset.records(name)), folder), _lines(folder, name), name) for name in names)


def refuse_network(event, arguments):
    """End the run at any use of the network. A reader could catch an exception and carry on."""
    if event in ("socket.connect", "socket.getaddrinfo"):
        print(f"A reader tried to use the network: {event} {arguments}", file=sys.stderr, flush=True)
        os._exit(1)


if __name__ == "__main__":
    sys.addaudithook(refuse_network)
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(HF_HOME=cache, CROISSANT_CACHE=cache, HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1")
        for one in map(Path, sys.argv[1:] or (line.rstrip("\n") for line in sys.stdin)):
            counts = with_datasets(one.absolute()), with_croissant(one.absolute())
            print(one.name, "datasets read {} rows, and mlcroissant {}".format(*counts), flush=True)
