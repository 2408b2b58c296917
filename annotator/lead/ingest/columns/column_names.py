"""What a column's name suggests that it holds: an id, a field, an output or an answer key."""

import re
from collections.abc import Sequence

from annotator.formats.table.rows import plain_name
from annotator.model.sources import Batch, SourceColumn
from annotator.questions.form_reader import RESERVED

ID_NAMES = (
    "id",
    "itemid",
    "questionid",
    "qid",
    "promptid",
    "taskid",
    "instanceid",
    "uniqueid",
    "uid",
    "idx",
    "docid",
    "exampleid",
    "segid",
)
_SHOWN = re.compile(
    r"(prompt|question|instruction|input|query|problem|problemstatement|context|passage|source|src|text|sentence|premise|hypothesis|claim|turns|messages|conversation|document|article|review|body|content|comment|tweet)\d?"
)
OUTPUT_NAMES = re.compile(
    r"output|response|answer|completion|generation|prediction|translation|solution|summary|reply|turns|conversation|hyp"
    r"|model.?patch"
)
# Answers that raters must not be shown, and remarks on outputs.
KEY_NAMES = re.compile(
    r"gold|correct|best|truth|target|label|reference|expected|canonical|chosen|rejected|winner|score|judg|rationale"
    r"|explanation|(?<![a-z])(ref|gt|mask)(?![a-z])"
)
_PLAIN_OUTPUTS = ("output", "response", "completion", "prediction", "generation")
BARE_KEYS = ("answer", "answers", "solution")  # Beside another output, these are the benchmark's own.
MODEL_NAMES = re.compile(
    r"gpt|claude|llama|gemini|gemma|mi[sx]tral|qwen|vicuna|alpaca|deepseek|grok|falcon|olmo|baseline"
    r"|(?<![a-z])(phi|o)\W?\d|^(model|system)(?!.?(prompt|message))\W?\w|\d+b(?![a-z])"
)
_MEDIA = re.compile(
    r"(input|source|src)?(image|img|picture|photo|audio|clip|wav|sound|file|)(file)?(path|name|url)?\d?"
)
_WRAPPERS = ("doc", "data", "item", "example", "input", "inputs")
ROW_IDS = ("id", "uid", "idx")


def bare_name(column: SourceColumn) -> str:
    """Return a column's plain name, without a key that only wraps the item."""
    wrapper, _, rest = column.name.partition(".")
    return plain_name(rest if rest and wrapper in _WRAPPERS else column.name)


def name_matches(pattern: re.Pattern[str], column: SourceColumn) -> bool:
    return bool(pattern.search(column.name.lower()))


def is_usual_field(column: SourceColumn) -> bool:
    return bool((_MEDIA if column.kind.is_media else _SHOWN).fullmatch(bare_name(column)))


def is_answer_key(column: SourceColumn) -> bool:
    """Tell whether a column is named for answers that raters must not be shown, as `gold` or `reference` is."""
    return name_matches(KEY_NAMES, column)


def columns_named(batch: Batch, names: Sequence[str]) -> list[SourceColumn]:
    return [column for name in names for column in batch.columns if plain_name(column.name) == name]


def field_name(column: str) -> str:
    """Return the name of the field that a column becomes."""
    name = "".join(filter(str.isprintable, column)).strip() or "text"
    return f"shown_{name}" if name.split(".")[0] in RESERVED else name


def is_just_output(column: SourceColumn) -> bool:
    """Tell whether a column has a name that only an output has, such as `output` or `response`."""
    name = bare_name(column)
    return name == "modelpatch" or name.removeprefix("model") in _PLAIN_OUTPUTS
