/** What opens beside or over a task: the guideline, the list of earlier tasks, and the sheet of keys. */

import { answerInWords } from "./answer-words.js";
import { countedValues } from "./answers.js";
import { element, keyButton } from "./dom.js";
import { KEY_TABLE, keyOf } from "./keys.js";
import { richText } from "./rich-text.js";
import { buttonRow, languageRow, loadButton, paragraphOf } from "./screen-parts.js";
import { STUDY, shownTask } from "./study.js";
import { FLAG_CAPTIONS } from "./task-screen.js";
import { tr } from "./words.js";

/** @import { App } from "./app.js" */
/** @import { Press } from "./keys.js" */
/** @import { QueuedTask, ShownTask } from "./study.js" */

/** @typedef {{ name: "guideline" | "history", element: HTMLElement, press?: (press: Press) => boolean }} Pane */

const TASKS_PER_READ = 100;

/** @returns {Pane} */
export function guidelinePane() {
  const { version, html } = STUDY.guideline;
  const heading = element(
    "h2",
    {},
    `${tr("Guideline")} `,
    element("small", { class: "muted" }, tr("version {n}", { n: version })),
  );
  const attributes = { class: "side-pane", tabindex: 0, "aria-label": tr("Guideline") };
  return { name: "guideline", element: element("aside", attributes, heading, richText(html)) };
}

/**
 * Say what the rater did with a task. Under a content warning, answers that quote the item are left out.
 * @param {App} app
 * @param {QueuedTask} task
 * @param {ShownTask} shown
 */
function visitDetails({ work }, task, { cells }) {
  const { form, care } = STUDY;
  const judgment = work.counting.get(task.id);
  const details = [work.draftOf(task.id) && tr("Changed, not submitted"), task.lesson && tr("Has the right answer")];
  if (!judgment) {
    details.push(tr("Not judged"));
  } else if (judgment.skipped) {
    details.push(judgment.declined ? tr("Declined") : tr("Skipped"));
  } else {
    details.push(...judgment.flags.map((flag) => tr(FLAG_CAPTIONS[flag])));
    const values = countedValues(form, cells, judgment.answers);
    for (const cell of cells.cells.filter(({ id }) => id in values)) {
      const question = form.questions[cell.question];
      const mayQuote = cell.options || question.marks || question.editor === "text";
      details.push(care.warning && mayQuote ? "" : answerInWords(question, cell, values[cell.id]));
    }
  }
  return details.filter(Boolean).join(" · ");
}

/**
 * List the earlier tasks, the latest first. More are read as the list is scrolled.
 * @param {App} app
 * @returns {Pane}
 */
export function historyPane(app) {
  const unlisted = app.session.earlier;
  const hint = paragraphOf(tr("Enter opens one. Esc closes the list."), "muted");
  const attributes = { class: "side-pane history", tabindex: -1, "aria-label": tr("Earlier tasks") };
  const pane = element("aside", attributes, element("h2", {}, tr("Earlier tasks")), hint);

  function readMore() {
    const tasks = unlisted.splice(-TASKS_PER_READ);
    const entries = tasks.map((task, at) => {
      const shown = shownTask(task);
      const headline = STUDY.care.warning ? tr("Covered") : shown.headline || tr("Task");
      const entry = keyButton(`${unlisted.length + at + 1}. ${headline}`, "", () =>
        app.move(() => app.session.goTo(task)),
      );
      entry.append(element("small", { class: "muted" }, visitDetails(app, task, shown)));
      return entry;
    });
    pane.append(...entries.reverse());
  }

  /** @param {Press} press */
  function press({ key }) {
    const focus = document.activeElement;
    if (key === "Esc") {
      app.run("history");
      return true;
    }
    if (!(focus instanceof HTMLElement && pane.contains(focus))) {
      return false;
    }
    if (key === "Enter") {
      focus.click();
    }
    const neighbour = { Up: focus.previousElementSibling, Down: focus.nextElementSibling }[key];
    if (neighbour instanceof HTMLButtonElement) {
      neighbour.focus();
    }
    return ["Enter", "Up", "Down"].includes(key);
  }

  pane.addEventListener("scroll", () => pane.scrollTop + 2 * pane.clientHeight > pane.scrollHeight && readMore());
  readMore();
  return { name: "history", element: pane, press };
}

/**
 * Open the sheet of keys. It also has what the window keeps in its menus.
 * @param {App} app
 */
export function openKeySheet(app) {
  const groups = KEY_TABLE.groups.map(({ title, commands }) => {
    const lines = commands.map(([command, caption]) =>
      element("p", {}, tr(caption), element("kbd", {}, keyOf(command, false))),
    );
    return element("section", {}, element("h3", {}, tr(title)), ...lines);
  });
  const close = keyButton(tr("Close"), tr("Esc"), () => {});
  const canCorrect = app.work.signed && STUDY.intake.always_asked.length;
  const correct = canCorrect ? keyButton(tr("Correct my intake answers"), "", () => app.correctIntake()) : null;
  const sheet = element(
    "dialog",
    { class: "key-sheet", "aria-label": tr("Keys") },
    buttonRow(element("h2", {}, tr("Keys")), close),
    element("div", { class: "key-groups" }, ...groups),
    buttonRow(languageRow(app), correct, loadButton(app)),
  );
  // It closes first, so that what a button shows can take the focus.
  sheet.addEventListener(
    "click",
    ({ target }) => target instanceof Element && target.closest("button") && sheet.close(),
    true,
  );
  sheet.addEventListener("close", () => sheet.remove());
  document.body.append(sheet);
  sheet.showModal();
}
