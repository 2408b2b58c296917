"""Names that are imported when they are first used."""

import subprocess
import sys
from importlib import import_module

from studies import make_study, text_items, text_settings

import annotator
from annotator.cli import command_groups


def loaded_by(*arguments):
    program = "import sys; from annotator.cli import main; main(standalone_mode=False); print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", program, *map(str, arguments)], capture_output=True, check=True)
    return set(ran.stdout.decode().splitlines()[-1].split())


def test_using_the_library_never_replaces_the_import_function():
    program = """
import builtins, sys
original = builtins.__import__
seen = set()
sys.setprofile(lambda *_: seen.add(builtins.__import__))
from annotator import Packet, Study
sys.setprofile(None)
print(seen == {original})
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.strip() == b"True"


def test_an_export_is_the_real_object():
    assert annotator.Study is import_module("annotator.study").Study
    assert not hasattr(annotator, "Studies")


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
