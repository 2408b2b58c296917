/** Pieces that several screens have. */

import { element, keyButton } from "./dom.js";
import { commandButton } from "./keys.js";
import { STUDY } from "./study.js";
import { announce, LANGUAGES, spoken, tr } from "./words.js";

/** @import { App } from "./app.js" */

/**
 * Make a button that runs a command, as its key does.
 * @param {App} app
 * @param {string} command
 * @param {string} caption
 * @param {"" | "primary" | "quiet"} look
 */
export function appButton(app, command, caption, look = "") {
  const button = commandButton(command, caption, () => app.run(command));
  button.className = look;
  return button;
}

/** @param {...(Node | string | null)} children */
export function buttonRow(...children) {
  return element("div", { class: "button-row" }, ...children);
}

/**
 * Make a paragraph, or nothing if it has no text.
 * @param {string} text
 * @param {string} look
 */
export function paragraphOf(text, look = "") {
  return text ? element("p", { class: look, dir: "auto" }, text) : null;
}

/**
 * Make the card that fills a screen between tasks, and say its title, which Orca misses when a task gives way to it.
 * @param {string} title
 * @param {...(Node | null)} children
 */
export function screenCard(title, ...children) {
  announce(title);
  return element("section", { class: "screen-card" }, element("h1", { tabindex: -1 }, title), ...children);
}

export function warningStrip() {
  const { warning, decline } = STUDY.care;
  const declining = decline ? tr("You can decline any of them, and that never counts against you.") : "";
  const parts = [
    element("strong", {}, tr("Content warning")),
    paragraphOf(warning),
    paragraphOf(`${tr("Items stay covered until you reveal them.")} ${declining}`),
  ];
  return warning ? element("div", { class: "strip warn" }, ...parts) : null;
}

/** @param {App} app */
export function loadButton(app) {
  return keyButton(tr("Load my saved work…"), "", () => app.chooseReturn());
}

/**
 * Make the strip that says, before any task, that the browser keeps nothing or has none of the earlier work.
 * @param {App} app
 */
export function storageStrip(app) {
  const unkept = tr(
    "This browser stores nothing for this page, so your work is lost when it closes. Use another browser, or save your work with “Send my work” before you leave, and load that file to go on.",
  );
  const missing = tr(
    "This browser has none of your earlier work. If you saved a file from an earlier page, load it first.",
  );
  const text = app.work.store.lasts ? STUDY.is_later && !app.work.isBegun && missing : unkept;
  return text
    ? element("div", { class: "strip warn", role: "alert" }, buttonRow(paragraphOf(text), loadButton(app)))
    : null;
}

/** @param {App} app */
export function languageRow(app) {
  const buttons = LANGUAGES.map((language) => {
    const button = keyButton(language.name, "", () => app.chooseLanguage(language.code));
    button.className = "quiet";
    button.lang = language.code.replace("_", "-");
    button.setAttribute("aria-pressed", String(language === spoken()));
    return button;
  });
  const caveat = spoken().by_model ? paragraphOf(tr("Translated by a model"), "muted") : null;
  return element("div", { class: "button-row", role: "group", "aria-label": tr("Language") }, ...buttons, caveat);
}
