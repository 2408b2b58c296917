"""The catalogs are whole, are read as gettext reads them, and no word on screen goes past them."""

import ast
import copy
import getpass
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from click.testing import CliRunner
from studies import BETTER, judged_study, make_study, output_settings, text_settings, write_jsonl

from annotator.base import catalogs
from annotator.base.errors import FileError, InputError
from annotator.base.files import unreadable
from annotator.base.messages import Count, Cure, Message, joined
from annotator.cli import main
from annotator.gui import language
from annotator.gui.words import retold
from annotator.lead.packets.start_page import start_page
from annotator.model.packets import Joined
from annotator.model.settings_reader import Section

ROOT = Path(__file__).parents[2]
SHIPPED = sorted((ROOT / "resources" / "locale").glob("*.po"))
# A made-up language that puts every text in brackets, spoken on the lead's screens too.
TOUR = """
import contextlib, json, pathlib
from annotator.gui import language
from annotator.base.catalogs import Catalog
class Bracketed(Catalog):
    def text(self, english, context=""):
        return f"⟦{english}⟧"
    def counted(self, one, many, number, context=""):
        return f"⟦{many}⟧"
language.speak(Bracketed("eo", "Esperanto"))
language.speak = lambda _: None
language.in_english = contextlib.nullcontext
from annotator.gui import words
words.retold = lambda text: text and f"⟦{text}⟧"
import driver
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit
qt = QApplication(["annotator", "-platform", "offscreen"])
app = driver.App(pathlib.Path())
seen = []
def look(keys=""):
    app.press(keys)
    seen.append(app.text())
    seen.extend(one.placeholderText() for one in app.window.findChildren(QLineEdit))
    seen.extend(one.itemText(n) for one in app.window.findChildren(QComboBox) for n in range(one.count()))
look()
app.open(pathlib.Path("test.study"))
for page in (*"12345789", "Shift+R", "Shift+U", "Shift+H", "6"):
    look(f"Ctrl+{page}")
app.type("1")
for keys in ("Enter", "Enter", "Ctrl+R Enter", "Ctrl+Z", "H", "?"):
    look(keys)
print(json.dumps(seen))
app.close()
"""
HEADER = 'msgid ""\nmsgstr "X-Language-Name: Deutsch\\n"\n\n'


@pytest.fixture(scope="module")
def tool():
    return runpy.run_path(ROOT / "packaging" / "translations.py")


def retold_in(code, message):
    language.speak(catalogs.named(code))
    try:
        return retold(message)
    finally:
        language.speak(catalogs.ENGLISH)


def translations(path):
    return {(entry.msgctxt or "", entry.msgid): tuple(catalogs.forms(entry)) for entry in catalogs.usable_entries(path)}


def test_every_word_on_screen_goes_through_the_catalog(tmp_path):
    question = {"name": "q", "type": "choice", "options": ["x", "y"]}
    judged_study(tmp_path, text_settings(question), {"q": "x"}, {"q": "y"}).close()
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (Path(__file__).parent, ROOT)))}
    ran = subprocess.run([sys.executable, "-c", TOUR], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    shown = "\n".join(json.loads(ran.stdout)).replace(str(tmp_path), "")
    assert "⟦An interval needs" in shown
    assert "⟦Earlier tasks⟧" in shown
    while (bare := re.sub("⟦[^⟦⟧]*⟧", "", shown)) != shown:
        shown = bare
    the_studys_own = {"Annotator", "Text", "Texts", "text", "Guideline", "test", "study", "packets", "UTC"}
    shown = shown.replace("items-labelled.jsonl", "")  # A file's name.
    names = " ".join([getpass.getuser(), *(one.name for one in catalogs.available())])
    assert set(re.findall("[A-Za-z]{3,}", shown)) - the_studys_own - set(re.findall("[A-Za-z]+", names)) == set()


def test_every_text_of_the_raters_side_is_translated_with_its_places(tool):
    wanted = tool["texts"]()
    assert ("", "Start rating") in wanted
    assert ("", "Final labels") not in wanted
    assert {"ar", "es"} <= {path.stem for path in SHIPPED}
    problems = [*tool["frozen"](), *(one for path in SHIPPED for one in tool["faults"](path, wanted))]
    assert not problems, "Run `python packaging/translations.py`, and translate what it lists."


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_catalog_is_read_as_babel_reads_it(path):
    with path.open("rb") as source:
        messages = [one for one in read_po(source) if one.id and all(one.string) and one.string]
    theirs = {
        (one.context or "", one.id[0] if one.pluralizable else one.id): one.string
        if one.pluralizable
        else (one.string,)
        for one in messages
    }
    assert translations(path) == theirs


def test_arabic_has_six_plural_forms():
    arabic = catalogs.named("ar-EG")
    forms = translations(ROOT / "resources" / "locale" / "ar.po")["", "{n} mark"]
    form_by_number = {0: 0, 1: 1, 2: 2, 3: 3, 10: 3, 11: 4, 99: 4, 100: 5, 102: 5, 103: 3, 111: 4}
    for number, form in form_by_number.items():
        assert arabic.translations.plural(number) == form
        assert arabic.counted("{n} mark", "{n} marks", number) == forms[form]
    assert [arabic.counted("{n} mark", "{n} marks", n) for n in (2, 7)] == ["علامتان", "{n} علامات"]


def test_a_notice_of_several_sentences_is_retold_with_its_counts():
    said = str(Joined(Path("r1.update"), tasks=2, withdrawn=1))
    assert said == "r1.update was joined to your work. It brought 2 new tasks. It took back 1 task."
    assert retold_in("en", said) == said
    assert retold_in("es", said) == "r1.update se incorporó a tu trabajo. Trajo 2 tareas nuevas. Retiró 1 tarea."
    arabic = retold_in("ar", said)
    assert "\u2066r1.update\u2069" in arabic
    assert "مهمتان جديدتان" in arabic
    question = Message("The question {0} for {1}", "'q'", "A")
    problem = InputError(Message("the text has {0} characters. Shorten it to {1}.", 12, 9))
    long = Message("{0}: {1}", question, problem)
    assert retold_in("es", long) == "La pregunta 'q' sobre A: el texto tiene 12 caracteres. Acórtalo a 9."
    missing = unreadable(Path("Dr. Ali.packet"), FileNotFoundError())
    assert retold_in("es", missing).startswith("Dr. Ali.packet no existe.")


def test_a_plain_string_is_shown_as_it_is():
    text = "There is no ruling to undo."
    assert retold_in("es", text) == text
    assert retold_in("es", Message(text)) != text
    assert retold(Message("No column {0}.", "{0} --skip-bad")) == "No column {0} --skip-bad."


def test_a_message_with_no_translation_keeps_its_formats_and_its_direction():
    message = Message("{0:.0%} of {1}", 0.5, Count(1200, "item"))
    assert retold_in("ar", message) == "50% of 1,200 items"


def test_a_cure_is_worded_for_the_window():
    cure = Cure("Give --level {0}.", "ordinal", window="Choose the level “{0}”.")
    error = InputError(joined(["It is ordered.", cure, Cure("See `annotator cases`.", window="")]))
    assert str(error) == "It is ordered. Give --level ordinal. See `annotator cases`."
    assert retold(error) == "It is ordered. Choose the level “ordinal”."


def test_a_place_in_the_settings_is_worded_for_the_window():
    root = Section({"questions": [{}]}, Cure("The settings", window=""))
    with pytest.raises(InputError) as raised:
        root.sections("questions")[0].refuse("it has no name.")
    assert str(raised.value) == "The settings, [[questions]] number 1: it has no name."
    assert retold(raised.value) == "Question 1: it has no name."


def test_no_refusal_that_a_rater_can_meet_is_a_plain_string(tool):
    assert tool["untranslatable"]() == []


@pytest.mark.parametrize(
    ("code", "is_bare"),
    [
        ('raise InputError("No task.")', True),
        ('raise FileError(f"{path} is gone.")', True),
        ('raise FileError(Message(f"{path} is gone."))', True),
        ('raise file.damaged("its " + part)', True),
        ('raise FileError(Message("{0} is gone.", path))', False),
        ('raise ValueError("no known container")', False),
    ],
)
def test_a_refusal_with_a_plain_string_is_found(tool, code, is_bare):
    assert bool(list(tool["bare_refusals"](ast.parse(code)))) == is_bare


def test_the_templates_are_those_that_the_window_looks_up(tool):
    code = 'Message("{0}: {1}", Message("Took {0}.", Count(n, "task")), Cure("Give --all.", window="Tick All."), "No")'
    assert list(tool["templates"](ast.parse(code))) == ["Took {0}.", ("{0} task", "{0} tasks"), "Tick All."]


def test_a_start_in_english_offers_the_languages_without_loading_a_catalog(tmp_path):
    script = """
import pathlib, sys, driver
from PySide6.QtWidgets import QApplication
qt = QApplication(["annotator", "-platform", "offscreen"])
app = driver.App(pathlib.Path())
assert "Español" in app.text()
assert "polib" not in sys.modules
app.close()
"""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (Path(__file__).parent, ROOT))), "LANGUAGE": "en"}
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def test_unfinished_and_wrong_entries_show_in_english_and_are_listed(tmp_path, tool):
    (tmp_path / "de.po").write_text(
        HEADER + 'msgid "Skip"\nmsgstr ""\n"Über"\n"springen"\n\n#, fuzzy\nmsgid "Back"\nmsgstr "Rücken"\n\n'
        'msgid "version {n}"\nmsgstr "Fassung {m}"\n\nmsgid "{at} of {all}"\nmsgstr "{at}"\n',
        encoding="utf-8",
    )
    german = catalogs.read(tmp_path / "de.po")
    assert [german.text(one) for one in ("Skip", "Back", "version {n}")] == ["Überspringen", "Back", "version {n}"]
    wanted = {("", one): tmp_path for one in ("Skip", "Back", "version {n}", "{at} of {all}")}
    faults = tool["faults"](tmp_path / "de.po", wanted)
    assert [one.rpartition(": ")[2] for one in faults] == [repr(one) for _, one in wanted][1:]


def test_a_new_language_starts_empty_and_an_update_loses_nothing(tmp_path, tool):
    wanted = tool["texts"]()
    tool["update"](tmp_path / "he.po", wanted)
    hebrew = catalogs.read(tmp_path / "he.po")
    assert (hebrew.name, hebrew.right_to_left, translations(tmp_path / "he.po")) == ("עברית", True, {})
    assert len(tool["faults"](tmp_path / "he.po", wanted)) == len(wanted)
    copy = Path(shutil.copy(ROOT / "resources" / "locale" / "ar.po", tmp_path))
    copy.write_text(copy.read_text("utf-8").replace('msgid "Skip"', '# Reviewed.\nmsgid "Skip"'), "utf-8")
    tool["update"](copy, wanted)
    assert translations(copy) == translations(ROOT / "resources" / "locale" / "ar.po")
    assert catalogs.read(copy).by_model
    assert "# Reviewed." in copy.read_text("utf-8")


def test_a_broken_catalog_stops_no_one_and_is_explained_when_asked_for(tmp_path, monkeypatch):
    (tmp_path / "de.po").write_text(HEADER + "msgid Skip\n", encoding="utf-8")
    monkeypatch.setenv("ANNOTATOR_LOCALE_FOLDER", str(tmp_path))
    assert "de" not in [one.code for one in catalogs.available()]
    assert "de" not in catalogs.names()
    with pytest.raises(FileError, match="line 4"):
        catalogs.named("de")
    refused = CliRunner().invoke(main, ["open", str(tmp_path / "de.po"), "--language", "xx"])
    assert refused.exit_code
    assert "es (Español)" in refused.output


def test_a_comment_needs_no_space(tmp_path):
    (tmp_path / "de.po").write_text(HEADER + '#checked\nmsgid "Skip"\nmsgstr "Weiter"\n', encoding="utf-8")
    assert catalogs.read(tmp_path / "de.po").text("Skip") == "Weiter"


def test_the_notices_of_adding_name_controls_and_can_be_copied(tmp_path):
    with make_study(tmp_path, output_settings(BETTER)) as study:
        rows = write_jsonl(tmp_path / "rows.jsonl", [{"id": "1", "prompt": "Why?"}, {"id": "2"}])
        added = copy.deepcopy(study.add(rows, skip_bad=True))
    assert "--map" in str(added)
    shown = retold(str(added))
    assert "Choose its column" in shown
    assert "Drop a file of them on this window." in shown
    assert "--" not in shown


def test_the_page_on_how_to_start_has_every_language():
    page = start_page("Costs $5 {each}")
    assert page.startswith("Costs $5 {each}\n")
    assert all(one in page for one in ("How to start", "Cómo empezar", "\u200fكيف تبدأ", "la tradujo un modelo"))
    assert "A model translated" not in page
