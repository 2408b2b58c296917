"""Names that are imported when they are first used."""

import ast
import builtins
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from studies import make_study, text_items, text_settings

import annotator
from annotator.cli import command_groups

PACKAGE = Path(annotator.__file__).parent
USERS = [path for path in sorted(PACKAGE.rglob("*.py")) if "with lazy_imports(globals()):" in path.read_text("utf-8")]


def loaded_by(*arguments):
    program = "import sys; from annotator.cli import main; main(standalone_mode=False); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", program, *map(str, arguments)], capture_output=True, check=True)
    return set(ran.stdout.decode().splitlines()[-1].split())


def run_block(tmp_path, how, statement):
    script = tmp_path / "script.py"
    script.write_text(f"from annotator.base.lazy_imports import {how}\nwith {how}(globals()):\n    {statement}\n")
    return runpy.run_path(str(script))


def test_a_module_is_imported_when_its_name_is_first_used(tmp_path, monkeypatch):
    (tmp_path / "seldom_used.py").write_text("def double(number):\n    return 2 * number\n")
    monkeypatch.syspath_prepend(tmp_path)
    names = run_block(tmp_path, "lazy_imports", "from seldom_used import double")
    assert "seldom_used" not in sys.modules
    assert names["double"](21) == 42
    assert sys.modules.pop("seldom_used")


def test_imports_are_as_before_after_a_block_that_failed(tmp_path):
    before = builtins.__import__
    with pytest.raises(ImportError, match=r"os\.path"):
        run_block(tmp_path, "lazy_imports", "import os.path")
    assert builtins.__import__ is before


def test_an_export_is_the_real_object():
    assert annotator.Study is import_module("annotator.study").Study
    assert not hasattr(annotator, "Studies")


def misused_names(tree, lazy_names):
    """Return the lazy names that are used where only the real object would do."""
    allowed = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            allowed.add(node.func)
        if isinstance(node, ast.Dict):  # A table of things to call.
            allowed.update(node.values)
        if isinstance(node, ast.Attribute):
            allowed.add(node.value)
        for annotation in filter(None, (getattr(node, "annotation", None), getattr(node, "returns", None))):
            allowed.update(ast.walk(annotation))
        if isinstance(node, ast.FunctionDef):
            parameters = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
            allowed.update(part for part in ast.walk(node) if isinstance(part, ast.Name) and part.id in parameters)
    return lazy_names & {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in allowed}


@pytest.mark.parametrize("path", USERS, ids=lambda path: path.relative_to(PACKAGE).as_posix())
def test_every_lazy_name_exists_and_is_only_called_or_read(path):
    tree = ast.parse(path.read_text("utf-8"))
    blocks = [node for node in tree.body if isinstance(node, ast.With)]
    imported = {}
    exec(compile(ast.Module([line for block in blocks for line in block.body], []), path, "exec"), imported)
    assert misused_names(tree, set(imported)) == set()


def test_every_command_is_in_the_module_that_the_table_names():
    assert [command_groups.load(name).name for name in command_groups.MODULES] == list(command_groups.MODULES)


def test_status_loads_no_other_feature_and_no_other_command(tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(2), "r1") as study:
        loaded = loaded_by("status", study.path)
    assert "annotator.lead.status.overview" in loaded
    others = ("lead.report", "lead.release", "lead.packets", "lead.ingest", "formats.native", "cli.rounds")
    assert loaded & {f"annotator.{name}" for name in others} == set()


def test_the_window_starts_without_the_libraries_for_figures_and_media():
    program = "import sys, annotator.cli, annotator.gui.app; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.decode().split()
    assert {"numpy", "PIL", "soundfile", "annotator.gui.editors.marks"} & set(loaded) == set()
