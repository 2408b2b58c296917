"""Writes a study, and the return that its page saved: `python tests/released/make_page_return.py VERSION`, once."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS), str(TESTS / "browser")]

from pages import RaterPage, launch_options, page_of  # noqa: E402
from playwright.sync_api import sync_playwright  # noqa: E402
from released.make import forget_folder  # noqa: E402
from studies import make_study, text_items, text_settings  # noqa: E402

if __name__ == "__main__":
    os.environ["ANNOTATOR_USER"] = "lead"
    kept = TESTS / "released" / f"page-{sys.argv[1]}"
    kept.mkdir()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        with make_study(folder, text_settings(overlap=1), text_items(3), ["r1"]) as study:
            tab = playwright.chromium.launch(**launch_options()).new_page()
            page = RaterPage(tab, page_of(study, "r1")).start()
            page.press("1", "Enter", "Control+z", "2", "Enter", "3", "u", "Enter", "s")
            shutil.copy(page.save_return(), kept / "r1.return.packet")
            forget_folder(study, folder)
        shutil.copy(study.path, kept / "example.study")
