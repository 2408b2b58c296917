"""Writes a rater's page, and works through it in Chromium as a rater would."""

import json
from contextlib import closing
from pathlib import Path

from programs import chrome

from annotator.browser.page import PageBuilder, PagePlace
from annotator.store import packet_headers
from annotator.store.file import File
from annotator.store.queue import Queue
from annotator.store.schema import PACKET

CONTEXT = {"viewport": {"width": 1366, "height": 768}, "locale": "en-US"}
_NO_NETWORK = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]

# Chromium would load its address bar's menus, as two more pages, for each profile. It heeds only the last list of
# features, so this one also has those of Playwright's that keep it off the network and keep its painting steady.
_FEATURES_OFF = [
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "SpareRendererForSitePerProcess",
    "AimEnabled",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
    "SkipListAccountsWithoutGaiaCookies",
    "ThirdPartyStoragePartitioning",
    "Translate",
    "msForceBrowserSignIn",
]
_IDLE = "#app:not([aria-busy])"


def launch_options():
    """Return how Playwright starts the Chromium on the PATH."""
    features = f"--disable-features={','.join(_FEATURES_OFF)}"
    return {"executable_path": chrome(), "args": ["--disable-gpu", "--no-first-run", features, *_NO_NETWORK]}


def page_from_packet(packet_path, *, only=slice(None)):
    """Turn a packet, or `only` a slice of its tasks, into a page beside it."""
    path = Path(packet_path).with_suffix(".html")
    with closing(File.open(Path(packet_path), PACKET)) as packet:
        builder = PageBuilder(packet, PagePlace(path.name, path.name))
        for entry in list(Queue(packet, packet_headers.read(packet).rater).every())[only]:
            builder.add(builder.prepare(entry.id))
        builder.write(path)
    return path


def page_of(study, rater):
    """Write a rater's page beside the study, and return its path."""
    return study.packet(rater, Path(study.path).parent / f"{rater}.html")


def work_in(return_path):
    """Return what a page's return holds."""
    return json.loads(Path(return_path).read_text(encoding="utf-8").split("\n")[1])


class RaterPage:
    """A page in a tab. Each step fails on a script's error, a breach of the page's policy, or a request."""

    def __init__(self, tab, path):
        self.tab = tab
        self.path = Path(path)
        self.faults = []
        tab.set_default_timeout(180_000)  # Only a test that fails waits this long.
        tab.on("pageerror", lambda error: self.faults.append(error.stack or str(error)))
        tab.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        tab.on("request", self._note_request)
        self.open()

    def _note_request(self, request):
        if not (request.url.startswith(("blob:", "data:")) or request.url == self.path.as_uri()):
            self.faults.append(f"A request for {request.url}")

    def open(self):
        """Open the page, or open it again."""
        self.tab.goto(self.path.as_uri())
        return self.settle()

    def settle(self):
        """Wait until the page has stored what it was storing, and has taken every key."""
        assert not self.faults
        if not self.tab.evaluate("idle => document.querySelector(idle) !== null", _IDLE):  # Far cheaper than a wait.
            self.tab.wait_for_selector(_IDLE, state="attached")
        assert not self.faults
        return self

    @property
    def screen(self):
        """The name of the screen in view, such as "opening", "cover", "task" or "ending"."""
        return self.tab.get_attribute("#app", "data-screen")

    @property
    def text(self):
        return self.tab.inner_text("#app")

    @property
    def notice(self):
        return self.tab.inner_text("#notice")

    def start(self):
        """Leave the guideline, if the page opened on it."""
        return self.press("Enter") if self.screen == "opening" else self

    def press(self, *keys):
        """Press keys by Playwright's names, such as "1", "Shift+A", "ArrowDown" and "Control+Enter"."""
        for key in keys:
            self.tab.keyboard.press(key)
            self.settle()
        return self

    def type(self, text):
        self.tab.keyboard.type(text)
        return self.settle()

    def click(self, name):
        """Click the button that has this name."""
        self.tab.get_by_role("button", name=name, exact=True).last.click()
        return self.settle()

    def save_return(self, folder=None):
        """Press Ctrl+S, and return the path of the download, which is put in a folder or beside the page."""
        with self.tab.expect_download() as download:
            self.tab.keyboard.press("Control+s")
        path = Path(folder or self.path.parent) / download.value.suggested_filename
        download.value.save_as(path)
        self.settle()
        return path

    def load_return(self, path):
        """Choose a return in the page's file dialog."""
        self.tab.set_input_files("#return-chooser", path)
        return self.settle()
