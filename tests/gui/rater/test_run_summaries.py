"""What a run's outline says about a shell command, and how a result in JSON is set."""

import pytest

from annotator.display.run import Run
from annotator.gui.viewers.transcript import headings
from annotator.model.transcript import ToolCall, ToolResult, Turn


def section_of(name, arguments, result="", *, raw=False):
    call = ToolCall(name=name, arguments=arguments, result=ToolResult(content=result))
    return Run([Turn(role="assistant", content="", calls=(call,))], {}, {}, raw).sections[0]


@pytest.mark.parametrize(
    ("name", "command", "action"),
    [
        ("bash", "edit 1:1\nimport x", "bash: edit"),
        ("execute_bash", "cd /repo && CI=1 /usr/bin/pytest -q", "execute_bash: pytest"),
        ("shell", ["bash", "-lc", "grep -r x"], "shell: grep"),
        ("bash", "cd /repo", "bash: cd"),
        ("bash", " ", "bash"),
        ("bash", 3, "bash"),
        ("editor", "view", "editor"),
    ],
)
def test_a_shell_step_is_named_by_its_commands_first_word(name, command, action):
    assert headings.action(section_of(name, {"command": command})) == action


def test_a_result_of_one_line_of_json_is_indented_with_its_values_as_written():
    line = '{"price":1.50,"price":1e3,"note":"a, b: {c} \\" d","sizes":[1, 2],"items":[{"id":null}],"more":{}}'
    assert section_of("get", {}, line).parts[-1].passages[0].text.split("\n") == [
        "{",
        '  "price": 1.50,',
        '  "price": 1e3,',
        '  "note": "a, b: {c} \\" d",',
        '  "sizes": [1, 2],',
        '  "items": [',
        "    {",
        '      "id": null',
        "    }",
        "  ],",
        '  "more": {}',
        "}",
    ]
    assert section_of("get", {}, line, raw=True).parts[-1].passages[0].text == line
    assert section_of("get", {}, line[:-1]).parts[-1].passages[0].text == line[:-1]
