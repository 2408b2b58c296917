/** What a rater sees before the first task, between tasks, and after the last. */

import { checkJudgment, valuesOf } from "./answers.js";
import { element, keyButton } from "./dom.js";
import { noticeLine, say } from "./notice.js";
import { richText } from "./rich-text.js";
import {
  appButton,
  buttonRow,
  languageRow,
  loadButton,
  paragraphOf,
  screenCard,
  storageStrip,
  warningStrip,
} from "./screen-parts.js";
import { createSheet } from "./sheet.js";
import { STUDY } from "./study.js";
import { durationInWords, tr, trn } from "./words.js";

/** @import { App, Screen } from "./app.js" */

/**
 * Make a long text that scrolls, and the commands that scroll it.
 * @param {string} html
 * @param {string} name
 */
function readingArea(html, name) {
  const area = element("div", { class: "reading", tabindex: 0, role: "region", "aria-label": name }, richText(html));
  const scroller = (/** @type {number} */ share) => () => area.scrollBy(0, share * area.clientHeight);
  const commands = {
    scroll_down: scroller(0.9),
    scroll_up: scroller(-0.9),
    next_question: scroller(0.1),
    previous_question: scroller(-0.1),
  };
  return { area, commands };
}

/**
 * List what has changed in the questions since the rater last answered.
 * @param {number | undefined} version
 */
function newsStrip(version) {
  const lines = (STUDY.news[version ?? -1] ?? []).map(({ prompt, sentence, label, other }) =>
    element("p", {}, element("bdi", {}, prompt), " · ", tr(sentence, { label, other })),
  );
  const heading = element("strong", {}, tr("What has changed"));
  return lines.length ? element("div", { class: "strip good" }, heading, ...lines) : null;
}

/**
 * @param {App} app
 * @param {() => void} done
 * @returns {Screen}
 */
export function openingScreen(app, done) {
  const { id, html, html_since } = STUDY.guideline;
  const answered = [...app.work.judgments.values()].filter((judgment) => !judgment.skipped);
  const known = new Set(answered.map((judgment) => judgment.guideline));
  const lastKnown = Object.values(STUDY.guidelines).findLast((version) => known.has(version));
  const { area, commands } = readingArea(html_since[lastKnown ?? ""] ?? html, tr("Guideline"));
  let words = tr("Please read this once. It stays beside your tasks.");
  if (answered.length) {
    words = known.has(id)
      ? tr("The guideline is the same as before.")
      : tr("The guideline has changed. Please read what is new.");
  }
  const strip = storageStrip(app);
  const card = screenCard(
    html ? tr("Guideline") : STUDY.title,
    strip,
    warningStrip(),
    newsStrip(answered.length ? Math.max(...new Set(answered.map((judgment) => judgment.form_version))) : undefined),
    html ? area : null,
    noticeLine,
    buttonRow(
      element("p", { class: "muted" }, html && words),
      strip ? null : loadButton(app),
      appButton(app, "submit", answered.length ? tr("Go on") : tr("Start rating"), "primary"),
    ),
    languageRow(app),
  );
  return { name: "opening", element: card, commands: { ...commands, submit: done } };
}

/**
 * Ask for consent. Enter alone accepts nothing: it may be left over from opening the file.
 * @param {App} app
 * @returns {Screen}
 */
export function consentScreen(app) {
  const { area, commands } = readingArea(STUDY.intake.consent_html, tr("Consent"));
  const isAgreed = () => agreement.ariaPressed === "true";
  const toggle = () => {
    agreement.ariaPressed = String(!isAgreed());
    say("");
    return true;
  };
  const agreement = keyButton(tr("I have read this, and I agree to take part"), "1", toggle);
  agreement.ariaPressed = "false";
  const submit = () => {
    const kept = Object.entries(app.work.signed?.answers ?? {}).filter(([name]) =>
      Object.hasOwn(STUDY.intake.form.questions, name),
    );
    return isAgreed()
      ? app.move(() => app.work.sign(Object.fromEntries(kept)))
      : say(tr("To take part, first press 1 to say that you agree."));
  };
  const strip = storageStrip(app);
  const refusal = paragraphOf(tr("If you do not agree, close this page."), "muted");
  const buttons = buttonRow(agreement, refusal, appButton(app, "submit", tr("Go on"), "primary"));
  const footer = buttonRow(languageRow(app), strip ? null : loadButton(app));
  return {
    name: "consent",
    element: screenCard(tr("Consent"), strip, warningStrip(), area, noticeLine, buttons, footer),
    commands: { ...commands, submit },
    press: (press) => press.digit === "1" && toggle(),
  };
}

/**
 * @param {App} app
 * @param {() => void} done
 * @returns {Screen}
 */
export function intakeScreen(app, done) {
  const { form, cells } = STUDY.intake;
  let values = valuesOf(form, cells, app.work.signed?.answers ?? {});
  const sheet = createSheet({
    form,
    cells,
    values,
    stage: null,
    lesson: null,
    locked: false,
    revising: false,
    onChange: (changed) => {
      values = changed;
    },
    onComplete: () => {},
  });
  const submit = () => {
    const checked = checkJudgment(form, cells, values, [], "");
    if ("answers" in checked) {
      app.move(() => app.work.sign(checked.answers).then(done));
    } else {
      sheet.goTo(checked.cell ?? "");
      say(checked.problem);
    }
  };
  const card = screenCard(
    tr("About you"),
    storageStrip(app),
    paragraphOf(tr("These are asked once. The study’s lead reads your answers."), "muted"),
    sheet.element,
    noticeLine,
    buttonRow(languageRow(app), appButton(app, "submit", tr("Go on"), "primary")),
  );
  return { name: "intake", element: card, commands: { submit }, press: sheet.press, focus: sheet.focus };
}

/**
 * Suggest a break. It ends with the play key, since a quick rater would press Enter before they saw it.
 * @param {App} app
 * @returns {Screen}
 */
export function breakScreen(app) {
  const time = durationInWords(STUDY.care.break_minutes * 60);
  const words = app.work.store.lasts
    ? tr("You have worked for {time} without one. All is saved, so you can step away, or close the window.", { time })
    : "";
  const button = buttonRow(appButton(app, "play", tr("Go on"), "primary"));
  const play = () => {
    app.session.stretch.seconds = 0;
    app.show();
  };
  const card = screenCard(tr("Time for a break"), paragraphOf(words), storageStrip(app), noticeLine, button);
  return { name: "break", element: card, commands: { play } };
}

/**
 * Say why no task is on screen, as a title and a sentence.
 * @param {App} app
 * @returns {[string, string]}
 */
function endingWords({ session, work }) {
  const { total, left, done, skipped } = session.progress;
  const { practice, hasTasksLeft } = session;
  const skips = skipped ? trn("{n} was skipped.", "{n} were skipped.", skipped) : "";
  const counts = `${trn("You judged {n} task.", "You judged {n} tasks.", done)} ${skips}`;
  if (practice.failed) {
    const figures = { right: practice.right, all: practice.total, mark: `${Math.round(practice.passMark * 100)}%` };
    return [
      tr("The practice is over"),
      tr("You got {right} of {all} right, and the study asks for {mark}. Its lead decides how you go on.", figures),
    ];
  }
  if (left && work.isDayFull) {
    const waiting = trn("{n} task waits for another day.", "{n} tasks wait for another day.", left);
    return [
      tr("That is enough for today. Thank you."),
      `${tr("You have reached this study’s cap for one day.")} ${waiting}`,
    ];
  }
  if (hasTasksLeft) {
    return [
      tr("The practice comes first"),
      tr("It is in an earlier page. Do it there, save your work, and load that file here."),
    ];
  }
  if (!session.isAllDone) {
    const next = left && !session.leftElsewhere.has("") ? "" : tr("Open your next page to go on.");
    return [tr("This batch is done. Thank you."), `${counts} ${next}`];
  }
  if (!total && STUDY.intake.always_asked.length) {
    return [
      tr("Thank you. Your tasks come next."),
      tr("The lead chooses them by your answers, and sends them as an update."),
    ];
  }
  return [total ? tr("All done. Thank you.") : tr("You have no tasks yet."), counts];
}

/** Say which other pages have tasks that are not known to be done. @param {App} app */
function elsewhereStrip({ session }) {
  const named = [...session.leftElsewhere].filter(([page]) => page);
  const lines = named.map(([page, number]) =>
    paragraphOf(trn("{n} more task is in {page}.", "{n} more tasks are in {page}.", number, { page })),
  );
  const cure = paragraphOf(
    tr("Go on there. If you have done so already, save your work there, and load that file here."),
  );
  return lines.length && !session.practice.failed ? element("div", { class: "strip warn" }, ...lines, cure) : null;
}

/** @param {App} app */
function sendingRow(app) {
  return buttonRow(appButton(app, "submit", tr("Save the file to send back"), "primary"), loadButton(app));
}

/**
 * Send the rater to the page that has replaced this one.
 * @param {App} app
 * @param {string} successor
 * @returns {Screen}
 */
export function replacedScreen(app, successor) {
  const words = tr("Close this page, and go on in {0}. If you no longer have that file, ask for it again.", successor);
  const card = screenCard(tr("A newer page replaces this one"), paragraphOf(words), noticeLine, sendingRow(app));
  return { name: "replaced", element: card, commands: { submit: () => app.run("return") } };
}

/** @param {string} code */
function codeStrip(code) {
  const shown = element("strong", { id: "completion-code", dir: "ltr" }, code);
  const copy = keyButton(tr("Copy the code"), "", () => {
    getSelection()?.selectAllChildren(shown);
    if (document.execCommand("copy")) {
      say(tr("✓ Copied"), "good");
    }
  });
  const words = paragraphOf(tr("Give it to whoever asked you to take part. It counts once they have your file too."));
  return element(
    "div",
    { class: "strip good" },
    paragraphOf(tr("Your completion code")),
    buttonRow(shown, copy),
    words,
  );
}

/**
 * @param {App} app
 * @returns {Screen}
 */
export function endingScreen(app) {
  const { session, work } = app;
  const [title, words] = endingWords(app);
  const { total, left } = session.progress;
  const number = session.unsubmitted.length;
  const changes = trn(
    "{n} earlier task has changes that you did not submit.",
    "{n} earlier tasks have changes that you did not submit.",
    number,
  );
  const card = screenCard(
    title,
    paragraphOf(words, "muted"),
    paragraphOf(number ? `${changes} ${tr("They are marked in the list of earlier tasks.")}` : "", "strip warn"),
    elsewhereStrip(app),
    total && session.isAllDone && app.completionCode ? codeStrip(app.completionCode) : null,
    paragraphOf(tr("Save your work as a small file, and send that back to the person who sent you the packet.")),
    noticeLine,
    sendingRow(app),
  );
  const wasCapped = left > 0 && work.isDayFull;
  return {
    name: "ending",
    element: card,
    commands: { ...app.commandsAmongTasks(), submit: () => app.run("return") },
    wake: () => wasCapped && !work.isDayFull && app.restart(),
  };
}
