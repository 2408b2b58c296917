"""Whatever a study's texts hold, a page shows them as text, runs nothing, and makes no request."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pages import RaterPage, page_from_packet, page_of, work_in
from studies import LABEL, make_study, text_settings

# What no text of a study may put into the page.
FOREIGN = (
    "#app :is(script, style, meta, link, base, iframe, object, embed, a, image, use, foreignObject, [href], "
    "[onerror], [onload], [onclick], img:not([src^='blob:']), .prose [style], .run [style])"
)


@pytest.fixture(scope="module")
def listener():
    """A server on loopback, with its `address` and the paths that it was `asked` for."""

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Recorder)
    server.asked = []
    server.address = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def markup(listener):
    """Lines that would each run, load or hide something if they were read as HTML."""
    listener.asked.clear()
    address = listener.address
    return [
        "</script><script>window.ran = 1</script>",
        f'"\'><img src="{address}/img" onerror="window.ran = 1">',
        '<a href="javascript:window.ran = 1">link</a>',
        "<style>body { display: none }</style>",
        f'<meta http-equiv="refresh" content="0; url={address}/meta">',
        f'<svg onload="window.ran = 1"><image href="{address}/svg"/></svg>',
        "<!-- <script>",
    ]


@pytest.fixture
def markdown(listener):
    """Markdown and TeX that other renderers turn into links, images and styles."""
    address = listener.address
    return [
        "[click](javascript:window.ran=1)",
        f"![remote]({address}/markdown.png) [site]({address}/site) <{address}/auto>",
        f'[quote]({address}/"onclick="window.ran=1 "a title")',
        rf"$\href{{{address}/tex}}{{x^2}}$ $\style{{background:url({address}/style)}}{{y^2}}$",
        rf"$\color{{url({address}/color)}}z^2$ and $\frac{{1}}{{2}}$",
        r'$\text{"><img src=x onerror="window.ran=1">}^2$',
        '```"><script>window.ran=1</script>\ncode\n```',
    ]


def check_inert(page, listener, shown):
    """Check that the lines are on the page as typed, and that nothing came of them."""
    text = page.settle().tab.text_content("#app")
    assert [line for line in shown if line not in text] == []
    assert page.tab.locator(FOREIGN).count() == 0
    assert page.tab.evaluate("window.ran") is None
    assert page.tab.is_visible("#app")
    assert listener.asked == []


def run_with(text):
    call = {"id": "c1", "function": {"name": text, "arguments": json.dumps({text: text, "short": [text]})}}
    return [
        {"role": "system", "content": text},
        {"role": "assistant", "content": text, "reasoning_content": text, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": text},
    ]


def patch_with(text):
    lines = text.split("\n")
    added = "".join(f"+{line}\n" for line in lines)
    return f"--- a/{lines[0]}\n+++ b/{lines[0]}\n@@ -0,0 +1,{len(lines)} @@ {lines[0]}\n{added}"


CONTENTS = {
    "text": ({"kind": "text"}, str),
    "markdown": ({"kind": "markdown"}, str),
    "code": ({"kind": "code", "language": "html"}, str),
    "patch": ({"kind": "code", "language": "diff"}, patch_with),
    "list": ({"kind": "list"}, lambda text: [{"title": text, "text": text}]),
    "chat": ({"kind": "chat"}, lambda text: [{"role": role, "content": text} for role in ("user", "assistant")]),
    "run": ({"kind": "chat"}, run_with),
}


@pytest.mark.parametrize("kind", CONTENTS)
def test_an_item_stays_text(tmp_path, tab, listener, markup, markdown, kind):
    shown_as, content_of = CONTENTS[kind]
    text = "\n\n".join(markup + markdown)
    settings = {
        "title": "Texts",
        "fields": [{"name": "given", **shown_as}],
        "outputs": {"show": "one", **shown_as},
        "questions": [LABEL],
        "plan": {"overlap": 1},
    }
    item = {"id": "q", "given": content_of(text), "outputs": {"m": content_of(f"{text}\n\nThe end.")}}
    study = make_study(tmp_path, settings, [item], ["r1"])
    page = RaterPage(tab, page_of(study, "r1")).start()
    assert tab.locator(".stage-card").count() == 2
    check_inert(page, listener, markup)
    if kind in ("markdown", "chat", "run"):
        assert tab.locator(".formula").count() > 0
        tab.locator(".stage-below .prose u:visible").first.click()
    check_inert(page.press("v"), listener, markup + markdown[:-1])


def test_the_leads_words_a_name_and_a_note_stay_text(tmp_path, tab, listener, markup, markdown):
    line = " ".join(markup)
    text = "\n\n".join(markup + markdown)
    question = {"name": "q", "type": "choice", "prompt": f"Prompt {line}", "options": [f"Option {line}", "other"]}
    settings = text_settings(question, overlap=1) | {"title": f"Title {line}"}
    settings["fields"] = [{"name": "text", "caption": f"Caption {line}"}]
    name = "<img src=x onerror=window.ran=1>"
    items = [{"id": "q1", "text": "One"}, {"id": "q2", "text": "Two"}]
    study = make_study(tmp_path, settings, items, [name], guideline=text)
    page = RaterPage(tab, page_from_packet(study.packet(name, tmp_path / "rater.packet")))
    check_inert(page, listener, [*markup, f"Title {line}", "[click](javascript:window.ran=1)"])
    assert line in tab.title()
    tab.locator(".prose u:visible").first.click()

    check_inert(page.start(), listener, [name, *(f"{place} {line}" for place in ("Prompt", "Option", "Caption"))])
    page.press("1", "n")
    tab.keyboard.insert_text(line)
    page.press("Control+Enter")
    check_inert(page.open().start().press("h"), listener, [])
    check_inert(page.press("Escape", "Control+z"), listener, [])
    assert line in tab.locator("textarea, input").evaluate_all("boxes => boxes.map(box => box.value)")
    assert [judgment["note"] for judgment in work_in(page.save_return())["judgments"]] == [line]


def test_the_policy_itself_stops_requests_scripts_and_styles(tmp_path, tab, listener, markup):
    attempts = """async (address) => {
        const loaded = (tag, attributes) => new Promise((done) => {
            const handlers = { onload: done, onerror: done };
            document.body.append(Object.assign(document.createElement(tag), attributes, handlers));
        });
        await fetch(`${address}/fetch`, { mode: "no-cors" }).catch(() => {});
        await loaded("img", { src: `${address}/img` });
        await loaded("script", { src: `${address}/script` });
        await loaded("link", { rel: "stylesheet", href: `${address}/link` });
        document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" }));
        document.body.setAttribute("style", "display: none");
        return [window.ran ?? 0, getComputedStyle(document.body).display === "none"];
    }"""
    study = make_study(tmp_path, text_settings(overlap=1), [{"id": "q", "text": "One"}], ["r1"])
    tab.goto(page_of(study, "r1").as_uri())
    assert tab.evaluate(attempts, listener.address) == [0, False]
    assert listener.asked == []

    unprotected = tmp_path / "unprotected.html"
    unprotected.write_text("<!DOCTYPE html><body>", encoding="utf-8")
    tab.goto(unprotected.as_uri())
    assert tab.evaluate(attempts, listener.address) == [1, True]
    assert listener.asked == ["/fetch", "/img", "/script", "/link"]
