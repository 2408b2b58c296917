/** The questions of a task, a cursor on one of them, and the keys that answer it. */

import { answerInWords, keysInWords, promptOf } from "./answer-words.js";
import {
  askedCells,
  cellName,
  dueCells,
  inCursorOrder,
  isNotApplicable,
  missingCells,
  NOT_APPLICABLE,
  sameAnswers,
  wholeOf,
  withChanges,
  withMerges,
  withoutUnasked,
} from "./answers.js";
import { createChecklists, createRemainingParts } from "./checklist.js";
import { createCursor } from "./cursor.js";
import { element } from "./dom.js";
import { commandButton, refreshKeyCaps } from "./keys.js";
import { createLessonCard } from "./lesson-card.js";
import { say } from "./notice.js";
import { createButtons, createSearch, createSlider } from "./option-editors.js";
import { createRanking } from "./ranking-editor.js";
import { createSpansEditor } from "./spans.js";
import { createTextBox } from "./text-editor.js";
import { announce, tr } from "./words.js";

/** @import { Cell, Cells, FormTable, Question, Value, Values } from "./answers.js" */
/** @import { LessonTable } from "./grading.js" */
/** @import { Press } from "./keys.js" */
/** @import { Editing, Editor } from "./option-editors.js" */
/** @import { Mark } from "./span-values.js" */
/** @import { Stage } from "./stage.js" */

/**
 * @typedef {object} Place A cell on the screen.
 * @property {string} id
 * @property {Cell} cell
 * @property {Question} question
 * @property {string} partWords
 * @property {Editor} editor
 * @property {HTMLElement} box Has the focus while the cursor is on the cell and no text box is entered.
 * @property {HTMLFieldSetElement} controls
 * @property {HTMLButtonElement} notApplicable
 * @property {Value} [shown]
 * @property {Value} [putAside] What "not applicable" replaced, for when it is taken back.
 *
 * @typedef {{ values: Values, asked: Set<string>, due: Set<string>, at: Place | null, typedCode: string }} SheetState
 * @typedef {ReturnType<typeof createSheet>} Sheet
 */

const ANSWERING = ["more", "less", "clear", "not_applicable"]; // The commands that change the current answer.
/** @type {Record<string, (editing: Editing) => Editor>} By the name that a question gives as its `editor`. */
const EDITORS = {
  one_of: createButtons,
  many_of: createButtons,
  listed: createButtons,
  search: createSearch,
  search_many: createSearch,
  slider: createSlider,
  ranking: createRanking,
  text: createTextBox,
};

/**
 * Lay out the questions that are asked once: a prompt, and beside it an editor for each cell.
 * @param {Place[]} places
 * @param {Cells} cells
 */
function questionRows(places, cells) {
  const wholes = places.filter(({ cell }) => !cell.part);
  return [...new Set(wholes.map(({ question }) => question))].map((question) => {
    const own = wholes.filter((place) => place.question === question);
    for (const { cell, box } of own) {
      box.prepend(cell.slot && Number(cells.slots?.length) > 1 ? element("b", { class: "cell-slot" }, cell.slot) : "");
    }
    const help = question.help ? element("small", { class: "muted", dir: "auto" }, question.help) : null;
    const answers = element("div", { class: "question-cells" }, ...own.map(({ box }) => box), help);
    const prompt = element("h2", {}, element("bdi", {}, promptOf(question)));
    return { own, row: element("div", { class: "question-row", "data-editor": question.editor }, prompt, answers) };
  });
}

/**
 * Make the sheet of a task, or of the intake questions. Call `focus` once it is in the document.
 * @param {object} options
 * @param {FormTable} options.form
 * @param {Cells} options.cells
 * @param {Values} options.values The rater's own, also with a lesson.
 * @param {Stage | null} options.stage
 * @param {{ lesson: LessonTable, wrong: string[] } | null} options.lesson
 * @param {boolean} options.locked
 * @param {boolean} [options.revising] Whether the task was answered before, so that its clips need not be heard again.
 * @param {(values: Values) => void} options.onChange
 * @param {(lastAnswer: string) => void} options.onComplete The last question was just finished, and nothing is missing.
 */
export function createSheet({ form, cells, values, stage, lesson, locked, revising = false, onChange, onComplete }) {
  const right = Object.fromEntries(lesson?.lesson.answers.map(({ cell, value }) => [cell, value]) ?? []);
  /** @type {SheetState} */
  const state = { values: lesson ? right : resumedValues(), asked: new Set(), due: new Set(), at: null, typedCode: "" };
  const allPlaces = inCursorOrder(cells).map(createPlace);
  const places = locked ? allPlaces.filter(({ cell }) => cell.part) : allPlaces;
  const rows = questionRows(places, cells);
  const remaining = createRemainingParts(places, state);
  const tables = cells.checklists;
  const { pointAt, goTo, stops, advance, move, goToSlot, goToPart } = createCursor(places, tables, state, followCursor);
  const checklists = tables && createChecklists({ form, tables, places, state, stage, locked, goTo, run });
  const lessonCard = locked ? createLessonCard(form, cells, allPlaces, values, lesson) : null;
  const sheet = element("div", { class: "sheet" }, lessonCard, ...rows.map(({ row }) => row));
  /** @type {{ at: Place, values: Values } | null} What "Same for all the rest" replaced, if it was the last edit. */
  let beforeRest = null;

  /** Return the values to go on with. A draft may be of an earlier version of the form. */
  function resumedValues() {
    const counted = cells.cells.map((cell) => [
      cell.id,
      withMerges(form.questions[cell.question], cell, values[cell.id] ?? null),
    ]);
    return withoutUnasked(form, cells, Object.fromEntries(counted));
  }

  /**
   * @param {Editing} editing
   * @returns {Editor}
   */
  function createEditor(editing) {
    const { question, cell } = editing;
    if (!question.marks) {
      return EDITORS[question.editor](editing);
    }
    const body = stage?.body(question.on || null, question.on ? null : (cell.slot ?? null)) ?? null;
    const marks = (/** @type {Value} */ value) => (Array.isArray(value) ? /** @type {Mark[]} */ (value) : null);
    const value = marks(lesson ? values[cell.id] : editing.value());
    return createSpansEditor({
      question,
      cell,
      value,
      body,
      locked,
      right: marks(right[cell.id]),
      onChange: editing.edit,
    });
  }

  /**
   * @param {Cell} cell
   * @returns {Place}
   */
  function createPlace(cell) {
    const { id } = cell;
    const question = form.questions[cell.question];
    const table = cells.checklists?.find(
      (list) => list.questions.includes(question.name) && list.slot === (cell.slot ?? null),
    );
    const partWords = table?.rows[Number(cell.part) - 1].words ?? "";
    const name = cellName(form, cells, cell) + (cell.part ? ` ${cell.part}: ${partWords}` : "");
    const value = () => state.values[id] ?? null;
    const editor = createEditor({ question, cell, cells, name, value, edit: (...change) => edit(place, ...change) });
    const notApplicable = commandButton("not_applicable", tr("N/A"), () => toggleNotApplicable(place));
    Object.assign(notApplicable, { className: "not-applicable", tabIndex: -1, title: tr("Not applicable") });
    const controls = element("fieldset", { role: "none" }, editor.element, notApplicable);
    // In a toolbar, screen readers pass digits and letters on. Radio buttons and role="application" do not get Orca to.
    const roles = {
      role: "toolbar",
      "aria-label": name,
      "aria-description": editor.hint ?? keysInWords(question, cell),
    };
    const box = element("div", { class: "question", tabindex: -1, "data-cell": id, ...roles }, controls);
    const place = { id, cell, question, partWords, editor, box, controls, notApplicable };
    box.addEventListener("focusin", () => state.asked.has(id) && pointAt(place));
    return place;
  }

  /** Show the answers. A question that is not asked keeps its place, unless it is a checklist's follow-up. */
  function showValues() {
    state.asked = lesson ? new Set(Object.keys(right)) : askedCells(form, cells, state.values);
    state.due = lesson ? state.asked : dueCells(form, cells, state.values);
    for (const place of places) {
      const value = state.values[place.id] ?? null;
      if (value !== place.shown) {
        place.shown = value;
        place.editor.show(value);
        place.notApplicable.ariaPressed = String(isNotApplicable(value));
      }
      place.controls.disabled = locked || !state.asked.has(place.id);
      place.box.classList.toggle("not-due", !state.due.has(place.id));
      place.box.classList.toggle("not-asked", !state.asked.has(place.id));
    }
    for (const { own, row } of rows) {
      row.hidden = own[0].question.follows_parts && !own.some(({ id }) => state.asked.has(id));
    }
    showCursor();
  }

  /** Return the text box under the cursor, if its question needs a typed answer. */
  function requiredBox() {
    const { at } = state;
    const isDue = at?.question.editor === "text" && at.question.required && !isNotApplicable(state.values[at.id]);
    return isDue && state.asked.has(at.id) ? at.editor.box : undefined;
  }

  function showCursor() {
    checklists?.show(remaining.answer(state.at));
    if (sheet.classList.contains("awaits-typing") !== Boolean(requiredBox())) {
      sheet.classList.toggle("awaits-typing");
      refreshKeyCaps();
    }
  }

  /** @param {Place} place */
  function followCursor(place) {
    showCursor();
    stage?.turnTo(place.cell.slot ?? null);
    checklists?.showPart();
  }

  /** @param {Place} place */
  function spokenAnswer({ id, question, cell, box }) {
    return `${box.ariaLabel}: ${answerInWords(question, cell, state.values[id] ?? null)}`;
  }

  /** @param {Place} from */
  function finishAt(from) {
    if (!advance(from) && !missingCells(form, cells, state.values).length) {
      onComplete(spokenAnswer(from));
    }
  }

  /**
   * Say which clip must still be heard before a cell is answered, or return "".
   * @param {Cell} cell
   */
  function unheardFor(cell) {
    return form.must_listen && !revising && stage ? stage.unheard(cell.slot ?? null) : "";
  }

  /** @param {Values} changes */
  function change(changes) {
    state.values = withChanges(form, cells, state.values, changes);
    beforeRest = null;
    showValues();
    say("");
    onChange(state.values);
  }

  /**
   * Take an answer, unless its clips have to be heard first.
   * @param {Place} place
   * @param {Value} value
   * @param {boolean} finished Whether the cursor moves on.
   */
  function edit(place, value, finished) {
    if (locked || !state.asked.has(place.id)) {
      place.editor.show(state.values[place.id] ?? null);
      return;
    }
    pointAt(place);
    const unheard = place.editor.single && !place.editor.box && unheardFor(place.cell);
    if (unheard) {
      say(unheard);
      return;
    }
    remaining.noteEdit(place);
    change({ [place.id]: value });
    if (place.question.editor !== "text" || isNotApplicable(value)) {
      announce(spokenAnswer(place));
    }
    if (finished) {
      finishAt(place);
    } else if (!place.box.contains(document.activeElement)) {
      place.box.focus({ preventScroll: true });
    }
  }

  /** @param {Place} place */
  function toggleNotApplicable(place) {
    const value = state.values[place.id] ?? null;
    if (isNotApplicable(value)) {
      edit(place, place.putAside ?? null, false);
    } else {
      place.putAside = value;
      edit(place, NOT_APPLICABLE, true);
    }
  }

  /**
   * Give the remaining parts the last answer, and go to what is still open further down, or else on past the end.
   * @param {Place} at
   */
  function answerRest(at) {
    const answer = remaining.answer(at);
    if (unheardFor(at.cell)) {
      say(unheardFor(at.cell));
    } else if (checklists && answer !== null) {
      const before = state.values;
      change(remaining.fill(at));
      beforeRest = { at, values: before };
      announce(tr("All the rest: {answer}", { answer: answerInWords(at.question, at.cell, answer) }));
      const around = checklists.around(at);
      const below = new Set(around.slice(around.indexOf(at)));
      const further = stops().filter((place) => below.has(place));
      const open = further.find(({ id }) => !(id in state.values));
      if (open) {
        goTo(open);
      } else {
        finishAt(further.at(-1) ?? at);
      }
    }
  }

  /**
   * Type a digit or a sign. A code that starts a longer one, as 7 starts 75, is the answer until the next key.
   * @param {Place} at
   * @param {string} digit
   */
  function typeDigit(at, digit) {
    const codes = at.editor.codes?.() ?? new Map();
    const code = state.typedCode + digit;
    const mayGrow = [...codes.keys()].some((other) => other.startsWith(code) && other !== code);
    if (codes.has(code) || mayGrow) {
      state.typedCode = mayGrow ? code : "";
      if (codes.has(code)) {
        edit(at, codes.get(code), Boolean(at.editor.single) && !mayGrow);
      }
    } else if (state.typedCode) {
      const wasComplete = codes.has(state.typedCode);
      state.typedCode = "";
      if (wasComplete) {
        advance(at);
        typeDigit(state.at ?? at, digit);
      }
    }
  }

  /**
   * Run a command on the question under the cursor, and return whether it is one of the sheet's.
   * @param {string | null} command
   */
  function run(command) {
    const { at } = state;
    if (!at) {
      return false;
    }
    if (command === "next_question" || command === "previous_question") {
      move(at, command === "next_question" ? 1 : -1);
      announce(state.at && state.at.id in state.values && !state.at.editor.box ? spokenAnswer(state.at) : "");
    } else if (locked) {
      return false;
    } else if (command === "more" || command === "less" || command === "clear") {
      const before = state.values[at.id] ?? null;
      const value = command === "clear" ? null : (at.editor.stepped?.(command === "more" ? 1 : -1) ?? before);
      state.typedCode = "";
      if (!sameAnswers(value, before)) {
        edit(at, value, false);
      }
    } else if (command === "not_applicable") {
      toggleNotApplicable(at);
    } else if (command === "answer_rest" && at.cell.part) {
      answerRest(at);
    } else if (command === "back" && beforeRest) {
      const { at: from, values: before } = beforeRest;
      change(Object.fromEntries(places.map(({ id }) => [id, before[id] ?? null])));
      goTo(from);
    } else {
      return false;
    }
    return true;
  }

  /**
   * Offer a key to the current editor and the sheet, and return whether it was used.
   * @param {Press} pressed
   */
  function press(pressed) {
    const { at } = state;
    const { key, command, digit, slot, typing, event } = pressed;
    const isInBox = document.activeElement === at?.editor.box;
    if (!at || locked || (typing && !isInBox)) {
      return run(command);
    }
    const awaiting = !typing && /^\S$/u.test(event.key) && /^(Shift\+)?.$/u.test(key) && requiredBox();
    if (awaiting) {
      awaiting.focus();
      awaiting.setRangeText(event.key, Number(awaiting.selectionStart), Number(awaiting.selectionEnd), "end");
      awaiting.dispatchEvent(new Event("input"));
    } else if (isInBox && key === "Tab") {
      advance(at);
    } else if (isInBox && key === "Esc") {
      goTo(at, false);
    } else if (command === "back" && beforeRest) {
      run(command);
    } else if (at.cell.part && (digit || ANSWERING.includes(command ?? "")) && stage?.returnToStep()) {
      say(tr("Step {n} was out of view, so nothing has changed. Answer it now.", { n: at.cell.part }));
    } else if (state.asked.has(at.id) && at.editor.press?.(pressed)) {
      state.typedCode = "";
    } else if (slot) {
      goToSlot(at, slot, typing);
      return false; // The stage turns to the output too, and plays it.
    } else if (digit) {
      typeDigit(at, digit);
    } else {
      return run(command);
    }
    return true;
  }

  /** Put the focus on the cursor's cell. At first that is the first wrong part, or question without an answer. */
  function focus() {
    const isOpen = (/** @type {Place} */ { id, cell, editor }) =>
      lesson ? lesson.wrong.includes(id) : !(id in state.values) || (!revising && editor.box && !cell.part);
    const open = stops().find(isOpen);
    const first = state.at ?? open ?? stops()[0] ?? places[0];
    if (first) {
      goTo(first, first === open || Boolean(requiredBox()));
    }
    lessonCard?.focus({ preventScroll: true });
  }

  showValues();
  const lastByKey = places.findLast(
    ({ editor, question }) => (question.required || !editor.box) && (editor.single || !question.when),
  );
  const advancesByDefault = form.submit_on_key && new Set(cells.cells.map(wholeOf)).size === 1;
  return {
    element: sheet,
    aside: checklists?.element ?? null,
    advancesByDefault,
    canEndOnKey: advancesByDefault || Boolean(lastByKey?.editor.single),
    press,
    focus,
    goToPart,
    /** @param {string} id */
    goTo(id) {
      goTo(places.find((place) => place.id === id) ?? places[0]);
    },
    /** Say which clip must still be heard, of those that were answered about, or return "". */
    unheard() {
      const answered = places.filter(({ id }) => id in state.values && !isNotApplicable(state.values[id]));
      return (locked ? [] : answered).map(({ cell }) => unheardFor(cell)).find(Boolean) ?? "";
    },
  };
}
