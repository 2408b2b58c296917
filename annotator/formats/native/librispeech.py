"""LibriSpeech: folders of clips, each with a file of their transcripts."""

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead
from annotator.formats.native.files import plain_lines
from annotator.formats.table.rows import TableRow


def _read(reading: NativeRead) -> Dataset:
    examples = []
    for head in reading.heads:
        for line, text in enumerate(plain_lines(head.path, reading.encoding), 1):
            if text.strip():
                row = TableRow(str(head.path), line, {}, False)
                reading.place = f"{head.path}, line {line}"
                name, words = text.split(maxsplit=1)
                fields = {"audio": head.path.parent / f"{name}.flac", "sentence": words}
                metadata = dict(zip(("speaker", "chapter"), name.split("-"), strict=False))
                examples.append(NativeItem(row, name, fields, metadata=metadata, labels={"transcript": words}))
    return Dataset(examples, "transcription")


FORMAT = NativeFormat("LibriSpeech", lambda head: head.path.name.endswith(".trans.txt"), _read)
