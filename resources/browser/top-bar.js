/** The bar above a rater's tasks: their progress, whether the work is saved, and the ways to the rest of the page. */

import { element } from "./dom.js";
import { appButton } from "./screen-parts.js";
import { STUDY } from "./study.js";
import { durationInWords, tr, trn } from "./words.js";

/** @import { App } from "./app.js" */

/**
 * Say how many tasks are done, or how far the practice has come.
 * @param {App} app
 * @param {{ total: number, left: number }} progress
 */
function progressInWords({ session }, { total, left }) {
  const { practice } = session;
  if (session.isPractising || (session.isAfterPractice && session.isLocked)) {
    return [tr("Practice {at} of {all}", { at: practice.done + Number(session.isPractising), all: practice.total })];
  }
  const counts = tr("{done} of {all} done", { done: total - left, all: total });
  if (session.judgment) {
    return [counts, tr("an earlier task")];
  }
  const seconds = session.pace * left;
  return seconds < 90 ? [counts] : [counts, tr("about {time} left", { time: durationInWords(seconds) })];
}

/** @param {App} app */
function savingInWords({ session, work, isDraftLost }) {
  if (!work.store.lasts || isDraftLost) {
    return tr("Not saved");
  }
  if (session.isEdited) {
    return session.isRevising ? tr("Changed: submit to keep") : tr("✓ Draft saved");
  }
  return work.isBegun ? tr("✓ Saved") : "";
}

/**
 * Make the bar. Its `update` brings it up to date.
 * @param {App} app
 */
export function createTopBar(app) {
  const meter = element("progress", { "aria-label": tr("Progress") });
  const counts = element("span", { id: "counts", class: "muted" });
  const saving = element("span", { id: "saving", class: "muted" });
  const unreturned = element("span", { id: "unreturned" });
  const buttons = {
    auto_advance: appButton(app, "auto_advance", tr("Auto-advance"), "quiet"),
    back: appButton(app, "back", tr("Back"), "quiet"),
    history: appButton(app, "history", tr("Earlier tasks"), "quiet"),
    guideline: appButton(app, "guideline", tr("Guideline"), "quiet"),
    keys: appButton(app, "keys", tr("Keys"), "quiet"),
    return: appButton(app, "return", tr("Send my work")),
  };
  const status = element(
    "div",
    { class: "bar-status" },
    element("strong", { dir: "auto" }, STUDY.title),
    meter,
    counts,
  );
  const tools = element("div", { class: "bar-tools" }, saving, unreturned, ...Object.values(buttons));

  function update() {
    const { progress } = app.session;
    const waiting = app.work.unreturned.size;
    meter.max = Math.max(progress.total, 1);
    meter.value = progress.total - progress.left;
    counts.replaceChildren(element("bdi", {}, STUDY.name), ["", ...progressInWords(app, progress)].join(" · "));
    saving.textContent = savingInWords(app);
    unreturned.textContent = waiting ? trn("{n} to send", "{n} to send", waiting) : "";
    for (const [command, button] of Object.entries(buttons)) {
      button.hidden = !app.commandFor(command);
    }
    buttons.auto_advance.ariaPressed = String(app.screen.autoAdvance?.() ?? false);
    buttons.history.ariaPressed = String(app.pane?.name === "history");
    buttons.guideline.ariaPressed = String(app.pane?.name === "guideline");
  }

  return { element: element("header", { class: "top-bar" }, status, tools), update };
}
