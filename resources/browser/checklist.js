/** The checklists of a task, one in view at a time, and their answers at the parts on the stage. */

import { answerInWords, promptOf } from "./answer-words.js";
import { creditOf, stopsAt, wholeOf } from "./answers.js";
import { element, keyButton } from "./dom.js";
import { commandButton, keyOf } from "./keys.js";
import { tr, trNoop } from "./words.js";

/** @import { ChecklistTable, FormTable, Value, Values } from "./answers.js" */
/** @import { Place, SheetState } from "./sheet.js" */
/** @import { Stage } from "./stage.js" */

/** @type {Record<string, string>} */
const WITHOUT_PARTS = {
  entry: trNoop("The list is empty, so there is nothing to answer here."),
  sentence: trNoop("The text has no sentences, so there is nothing to answer here."),
  step: trNoop("The run has no steps, so there is nothing to answer here."),
};

/**
 * Remember the last answer in each checklist, to give it to the remaining parts.
 * @param {Place[]} places
 * @param {SheetState} state
 */
export function createRemainingParts(places, state) {
  /** @type {Map<string, string>} The part that was answered last, by its whole. */
  const lastAnswered = new Map();
  /** @type {Set<string>} The parts that got their answers in one go. */
  const filled = new Set();
  const alike = (/** @type {Place} */ at) => places.filter(({ cell }) => wholeOf(cell) === wholeOf(at.cell));

  /**
   * Return the last answer, or in a resumed draft the nearest one before the cursor. A failure leaves no rest.
   * @param {Place | null} at
   */
  function answer(at) {
    if (!at?.cell.part || !state.due.has(at.id)) {
      return null;
    }
    const nearest = alike(at)
      .slice(0, at.cell.part)
      .findLast(({ id }) => id in state.values);
    const value = state.values[lastAnswered.get(wholeOf(at.cell)) ?? ""] ?? state.values[nearest?.id ?? ""] ?? null;
    return stopsAt(at.question, value) ? null : value;
  }

  return {
    answer,
    /** Note that a cell was answered by itself. @param {Place} place */
    noteEdit({ id, cell }) {
      lastAnswered.set(wholeOf(cell), id);
      filled.delete(id);
    },
    /** Return the answers for the parts from the cursor on. Those answered one by one keep theirs. @param {Place} at */
    fill(at) {
      const value = answer(at);
      /** @type {Values} */
      const changes = {};
      for (const { id } of alike(at).slice(Number(at.cell.part) - 1)) {
        if (state.due.has(id) && (!(id in state.values) || filled.has(id))) {
          changes[id] = value;
          filled.add(id);
        }
      }
      return changes;
    },
  };
}

/**
 * Return a checklist's rows: headings, each part's words, and the questions about it.
 * @param {ChecklistTable} table
 * @param {Place[]} places Part by part.
 */
function checklistRows(table, places) {
  const count = table.questions.length;
  return table.rows.flatMap((row, at) => {
    const further = places.slice(at * count, (at + 1) * count);
    const points = row.points ? [tr("Points: {points}", { points: row.points })] : [];
    const details = [...points, ...(row.tags ?? [])].join(" · ");
    const title = row.title ? element("b", {}, row.title) : null;
    const words = element("div", { class: "part-words", dir: "auto" }, title, row.words ?? "");
    words.append(details && element("small", { class: "muted" }, details));
    const line = (table.has_main && further.shift()?.box) || element("div", { class: "question" });
    line.prepend(element("span", { class: "part-number muted" }, String(at + 1)), words);
    for (const { box, question } of further) {
      box.classList.add("further");
      box.prepend(element("div", { class: "part-words", dir: "auto" }, promptOf(question)));
    }
    const heading = row.heading ? [element("h3", { dir: "auto" }, row.heading)] : [];
    return [...heading, line, ...further.map(({ box }) => box)];
  });
}

/**
 * Say how many parts are done, of those that are due. An open follow-up keeps its part from being done.
 * @param {Place[]} places
 * @param {SheetState} state
 */
function checklistProgress(places, state) {
  const due = places.filter(({ id }) => state.due.has(id));
  const done = new Set(due.filter(({ id }) => id in state.values).map(({ cell }) => cell.part));
  for (const { id, cell, question } of due) {
    if (question.required && !(id in state.values)) {
      done.delete(cell.part);
    }
  }
  return tr("{done} of {all}", { done: done.size, all: new Set(due.map(({ cell }) => cell.part)).size });
}

/**
 * Make the card with a task's checklists.
 * @param {object} options
 * @param {FormTable} options.form
 * @param {ChecklistTable[]} options.tables
 * @param {Place[]} options.places
 * @param {SheetState} options.state
 * @param {Stage | null} options.stage
 * @param {boolean} options.locked
 * @param {(place: Place) => void} options.goTo
 * @param {(command: string) => void} options.run
 */
export function createChecklists({ form, tables, places, state, stage, locked, goTo, run }) {
  const hasSlots = new Set(tables.map((table) => table.slot)).size > 1;
  const hasPrompts = new Set(tables.map((table) => table.questions[0])).size > 1;
  const lists = tables.map((table) => {
    const questions = table.questions.map((name) => form.questions[name]);
    const own = places.filter(
      ({ cell }) => table.questions.includes(cell.question) && (cell.slot ?? null) === table.slot,
    );
    const progress = element("small", { class: "muted" });
    const prompt = table.has_main ? promptOf(questions[0]) : tr("Answer each of these");
    const help = own.length ? questions.flatMap((question) => question.help || []) : [tr(WITHOUT_PARTS[table.kind])];
    const pane = element(
      "div",
      { class: "checklist-pane" },
      element("header", {}, element("h2", { dir: "auto" }, prompt), progress),
      ...help.map((words) => element("small", { class: "muted", dir: "auto" }, words)),
      element("div", { class: "checklist-rows" }, ...checklistRows(table, own)),
    );
    const name = [hasPrompts && questions[0].prompt, hasSlots && table.slot].filter(Boolean).join(" · ");
    const tab = keyButton("", "", () => turnTo(tables.indexOf(table)));
    return { table, places: own, pane, progress, name, tab };
  });
  let [inView] = lists;
  /** @type {ChecklistTable | null} */
  let highlighted = null;
  /** @type {Map<string, Value>} What the stage shows at each part, by its card and number. */
  const marked = new Map();
  const notApplicable = commandButton("not_applicable", tr("N/A"), () => run("not_applicable"));
  notApplicable.title = tr("Not applicable");
  const rest = commandButton("answer_rest", "", () => run("answer_rest"));

  /** @param {number} number */
  function turnTo(number) {
    const asked = lists[number].places.filter(({ id }) => state.asked.has(id));
    const first = asked.find(({ id }) => state.due.has(id) && !(id in state.values)) ?? asked[0];
    if (first) {
      goTo(first);
    }
    inView = lists[number];
    showInView();
  }

  function showInView() {
    for (const list of lists) {
      list.pane.hidden = list !== inView;
      list.tab.ariaPressed = String(list === inView);
    }
  }

  /** Show at each part the answer to its checklist's first question. Of several on one text, the one in view shows. */
  function markStage() {
    const cardOf = (/** @type {ChecklistTable} */ table) => (table.field ? `.${table.field}` : `${table.slot}`);
    const byCard = new Map([...lists.toReversed(), inView].map((list) => [cardOf(list.table), list]));
    for (const [card, { table, places: own }] of byCard) {
      for (const { id, cell, question } of own.filter((place) => place.cell.question === table.questions[0])) {
        const value = state.values[id] ?? null;
        if (value !== (marked.get(`${cell.part}${card}`) ?? null)) {
          marked.set(`${cell.part}${card}`, value);
          const credit = creditOf(question, value);
          const sign = credit === null ? "•" : ({ 0: "✗", 1: "✓" }[credit] ?? "~");
          const words = answerInWords(question, cell, value);
          stage?.markPart(table.field, table.slot, Number(cell.part), value === null ? "" : sign, words);
        }
      }
    }
  }

  const tabs = lists.length > 1 ? element("nav", {}, ...lists.map(({ tab }) => tab)) : null;
  const footer = locked ? null : element("footer", {}, notApplicable, rest);
  return {
    element: element("section", { class: "checklist" }, tabs, ...lists.map(({ pane }) => pane), footer),
    /** Return the checklist's cells that a cell is among. @param {Place} place */
    around: (place) => lists.find((list) => list.places.includes(place))?.places ?? [],
    /**
     * Show the answers and the cursor as they now stand.
     * @param {Value} restAnswer What the remaining parts would get.
     */
    show(restAnswer) {
      const { at } = state;
      const current = lists.find((list) => at && list.places.includes(at));
      inView = current ?? inView;
      showInView();
      const keys = `${keyOf("previous_question", false)} ${keyOf("next_question", false)}`;
      for (const list of lists) {
        const count = checklistProgress(list.places, state);
        list.progress.textContent = list.places.length ? `${count} · ${tr("{keys} to move", { keys })}` : "";
        list.tab.replaceChildren(element("bdi", {}, list.name), ` · ${count}`);
      }
      notApplicable.disabled = !current;
      rest.disabled = restAnswer === null;
      const answer = at && restAnswer !== null && answerInWords(at.question, at.cell, restAnswer);
      const caption = answer ? tr("All the rest: {answer}", { answer }) : tr("Same for all the rest");
      rest.lastElementChild?.replaceChildren(caption);
      markStage();
    },
    /** Highlight the part under the cursor on the stage, or none. */
    showPart() {
      const table = state.at?.cell.part ? inView.table : null;
      if (highlighted && highlighted !== table) {
        stage?.showPart(highlighted.field, highlighted.slot, null);
      }
      if (table) {
        stage?.showPart(table.field, table.slot, Number(state.at?.cell.part));
      }
      highlighted = table;
    },
  };
}
