/** A task above its questions, with the flags, the note, Skip and Submit; and the cover that may lie over it. */

import { checkJudgment } from "./answers.js";
import { element, visibleText } from "./dom.js";
import { keyOf } from "./keys.js";
import { noticeLine, say } from "./notice.js";
import { gradedLesson } from "./practice.js";
import { appButton, buttonRow, paragraphOf, screenCard } from "./screen-parts.js";
import { createSheet } from "./sheet.js";
import { createStage } from "./stage.js";
import { STUDY } from "./study.js";
import { announce, tr, trNoop } from "./words.js";

/** @import { App, Screen } from "./app.js" */
/** @import { Session } from "./session.js" */

/** @type {Record<string, string>} In the order in which a judgment stores them. */
export const FLAG_CAPTIONS = {
  unsure: trNoop("Unsure"),
  bad_item: trNoop("Bad item"),
  escalate: trNoop("Ask an expert"),
};

let advancedBy = ""; // The answer that ended the last task by itself, before a screen reader could say it.

/**
 * Return the commands that leave a task without an answer, and their buttons.
 * @param {App} app
 */
function waysOut(app) {
  const leave = (/** @type {boolean} */ declined) => () => app.move(() => app.session.skip(declined));
  const { decline } = STUDY.care;
  return {
    commands: { ...app.commandsAmongTasks(), skip: leave(false), ...(decline && { decline: leave(true) }) },
    buttons: [decline ? appButton(app, "decline", tr("Decline")) : null, appButton(app, "skip", tr("Skip"))],
  };
}

/**
 * Make the cover of a content warning. Nothing of the item is in the document until it is revealed.
 * @param {App} app
 * @returns {Screen}
 */
export function coverScreen(app) {
  const { commands, buttons } = waysOut(app);
  const reveal = () => app.setCovered(false);
  const card = screenCard(
    tr("Content warning"),
    paragraphOf(STUDY.care.warning),
    paragraphOf(
      tr("It stays covered until you reveal it. {key} covers it again.", { key: keyOf("cover", false) }),
      "muted",
    ),
    noticeLine,
    buttonRow(appButton(app, "play", tr("Reveal"), "primary"), ...buttons),
  );
  return { name: "cover", element: card, commands: { ...commands, play: reveal, cover: reveal } };
}

/**
 * Show the notice that belongs to the task itself, or clear the last one.
 * @param {App} app
 */
function sayAboutTask({ session }) {
  const figures = { right: session.practice.right, all: session.practice.total };
  if (session.isPractising) {
    say(tr("This is practice. You are shown the right answer once you submit."), "good");
  } else if (session.isAfterPractice && !session.judgment) {
    say(tr("Practice is over, with {right} of {all} right. The real tasks start here.", figures), "good");
  } else if (session.isCorrected) {
    say(tr("This item was corrected since you last saw it. Please rate it as it is now."), "good");
  } else if (session.current?.shown.suggested && !session.isLocked) {
    say(tr("A model filled in these answers. Check each one, and change what is wrong."));
  } else {
    say("");
  }
}

/**
 * Make the row of flags, with the note.
 * @param {App} app
 */
function remarkControls(app) {
  const { session } = app;
  const note = element("input", {
    type: "text",
    dir: "auto",
    "aria-label": tr("Note"),
    maxlength: 100_000,
    autocomplete: "off",
    spellcheck: "false",
  });
  note.placeholder = `${tr("Note")} (${keyOf("note", false)})`;
  note.value = session.draft.note;
  note.addEventListener("input", () => app.edit({ note: note.value }));
  /** @type {Record<string, () => void>} */
  const commands = {};
  const buttons = Object.entries(FLAG_CAPTIONS).map(([flag, caption]) => {
    const button = appButton(app, flag, tr(caption));
    button.ariaPressed = String(session.draft.flags.includes(flag));
    commands[flag] = () => {
      const isOn = !session.draft.flags.includes(flag);
      app.edit({
        flags: Object.keys(FLAG_CAPTIONS).filter((each) => (each === flag ? isOn : session.draft.flags.includes(each))),
      });
      button.ariaPressed = String(isOn);
      if (flag === "bad_item" && isOn && !note.value.trim()) {
        say(tr("No answers are needed. Press {key}, and say what is wrong.", { key: keyOf("note") }));
      } else {
        sayAboutTask(app);
        announce(isOn ? tr("{flag}: on", { flag: tr(caption) }) : tr("{flag}: off", { flag: tr(caption) }));
      }
    };
    return button;
  });
  return { note, buttons, commands };
}

/**
 * @param {App} app
 * @param {NonNullable<Session["current"]>} current
 * @returns {Screen}
 */
export function taskScreen(app, { task, shown }) {
  const { session } = app;
  const isBadItem = () => session.draft.flags.includes("bad_item");
  const stage = createStage({
    cards: shown.cards,
    options: STUDY.rating,
    onPartClick: (field, slot, part) => sheet.goToPart(field, slot, part),
  });
  const sheet = createSheet({
    form: STUDY.form,
    cells: shown.cells,
    values: session.draft.values,
    stage,
    lesson: gradedLesson(task, session.judgment),
    locked: session.isLocked,
    revising: session.isRevising,
    onChange: (values) => {
      sayAboutTask(app);
      advancedBy = "";
      app.edit({ values });
    },
    onComplete(lastAnswer) {
      if (autoAdvance?.() && !isBadItem()) {
        advancedBy = lastAnswer;
        submit();
      }
    },
  });
  const isOffered = !session.isLocked && (sheet.advancesByDefault || sheet.canEndOnKey);
  const autoAdvance = isOffered ? () => Boolean(app.choice("auto_advance") ?? sheet.advancesByDefault) : undefined;
  const remarks = remarkControls(app);
  let beforeNote = document.activeElement;
  let isNew = true;

  function goToNote() {
    beforeNote = document.activeElement;
    remarks.note.focus();
  }

  function leaveNote() {
    const isUsable = beforeNote instanceof HTMLElement && panel.contains(beforeNote) && beforeNote !== remarks.note;
    (isUsable ? /** @type {HTMLElement} */ (beforeNote) : panel).focus();
  }

  /** Submit the task, or ask for what it still lacks. */
  function submit() {
    const { values, flags, note } = session.draft;
    const checked = checkJudgment(STUDY.form, shown.cells, values, flags, note);
    if ("problem" in checked) {
      checked.cell ? sheet.goTo(checked.cell) : goToNote();
      say(checked.problem);
    } else if (!isBadItem() && sheet.unheard()) {
      say(sheet.unheard());
    } else {
      app.move(() => session.submit(checked.answers));
    }
  }

  const { commands, buttons } = waysOut(app);
  const footer = session.isLocked
    ? buttonRow(appButton(app, "submit", tr("Go on"), "primary"))
    : buttonRow(...remarks.buttons, remarks.note, ...buttons, appButton(app, "submit", tr("Submit"), "primary"));
  footer.classList.add("task-footer");
  const panel = element(
    "div",
    { class: "task-panel", tabindex: -1 },
    element("h1", { class: "unseen" }, tr("Task")),
    element("div", { class: "task-top" }, stage.element, sheet.aside),
    noticeLine,
    element("div", { class: "task-bottom" }, sheet.element, footer),
  );
  sayAboutTask(app);
  return {
    name: "task",
    element: panel,
    commands: {
      ...commands,
      ...(session.isLocked
        ? { submit: () => app.move(() => session.goOn()) }
        : { ...remarks.commands, note: goToNote, submit }),
      ...(STUDY.care.warning && { cover: () => app.setCovered(true) }),
      ...(autoAdvance && { auto_advance: () => app.choose("auto_advance", !autoAdvance()) }),
    },
    autoAdvance,
    press(press) {
      if (document.activeElement !== remarks.note || press.command || press.slot) {
        return sheet.press(press) || stage.press(press);
      }
      const leaves = press.key === "Enter" || press.key === "Esc";
      if (leaves) {
        leaveNote();
      }
      return leaves;
    },
    focus() {
      panel.focus();
      sheet.focus();
      if (isNew) {
        const content = session.isLocked ? [visibleText(sheet.element)] : stage.inWords();
        announce([advancedBy, noticeLine.textContent, ...content].filter(Boolean).join("\n"));
      }
      isNew = false;
      advancedBy = "";
    },
    close: stage.close,
  };
}
