"""What differs by question type is on the type, so that a new type needs no change elsewhere."""

import ast
from pathlib import Path

import pytest

import annotator
from annotator.questions import TYPES
from annotator.questions.marks import Marks

PACKAGE = Path(annotator.__file__).parent
MAY_NAME_TYPES = ("questions/", "formats/", "lead/export/label_studio_")
HAS_NO_QUESTIONS = ("media/",)  # It cannot import them, and its Markdown tokens have a type "text" too.
CLASS_NAMES = {question_class.__name__ for question_class in (*TYPES.values(), Marks)}


def reads_type(node):
    return isinstance(node, ast.Attribute) and node.attr == "type"


def names_a_type(node):
    return any(isinstance(part, ast.Constant) and part.value in TYPES for part in ast.walk(node))


def names_a_class(node):
    return any(getattr(part, "id", getattr(part, "attr", "")) in CLASS_NAMES for part in ast.walk(node))


def lines_that_test_a_type(source):
    """Return the lines that compare `.type` with a type's name, or branch on a question's class."""
    nodes = list(ast.walk(ast.parse(source)))
    asserted = [node.test for node in nodes if isinstance(node, ast.Assert)]  # An editor may assert its own type.
    lines = []
    for node in nodes:
        match node:
            case ast.Compare() if any(map(reads_type, [node.left, *node.comparators])) and names_a_type(node):
                lines.append(node.lineno)
            case ast.Match() if reads_type(node.subject) and any(names_a_type(case.pattern) for case in node.cases):
                lines.append(node.lineno)
            case ast.Call(ast.Name("isinstance"), [_, classes]) if names_a_class(classes) and node not in asserted:
                lines.append(node.lineno)
    return lines


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ('question.type == "text"', [1]),
        ('"scale" != form.questions[name].type', [1]),
        ('question.type in ("boxes", "polygons")', [1]),
        ('match question.type:\n    case "spans": pass', [1]),
        ("isinstance(question, Scale | ranking.Ranking)", [1]),
        ("assert isinstance(question, Scale)", []),
        ("question.type == other.type", []),
        ('medium.type == "image/png"', []),
    ],
)
def test_a_test_of_a_type_is_recognised(source, lines):
    assert lines_that_test_a_type(source) == lines


def test_only_the_types_and_the_converters_test_for_a_type():
    places = []
    for path in sorted(PACKAGE.rglob("*.py")):
        name = path.relative_to(PACKAGE).as_posix()
        if not name.startswith(MAY_NAME_TYPES + HAS_NO_QUESTIONS):
            places += [f"{name}:{line}" for line in lines_that_test_a_type(path.read_text(encoding="utf-8"))]
    assert places == []
