/** Which cells are asked, and the stored form of their answers. It mirrors `questions/form.py`, and has no DOM. */

import { storedSpans } from "./span-values.js";
import { tr, trn } from "./words.js";

/** @import { Mark, MarkedText, MarkRules } from "./span-values.js" */

/**
 * The tables that `browser/form_data.py` makes.
 * @typedef {string | number | { winner: string, by: number }} Pick One option, or a point of a scale.
 * @typedef {Pick | string[] | string[][] | Mark[] | { not_applicable: true } | null} Value
 * @typedef {Record<string, Value>} Values By cell id. A cell without an answer is left out.
 * @typedef {Record<string, unknown>} Answers As they are stored: by question, then by slot, then by part.
 * @typedef {{ value: Pick | null, caption: string, on_button: string, code: string, color: string | null,
 *   retired: boolean }} AnswerOption
 * @typedef {object} Question
 * @property {string} name
 * @property {string} editor
 * @property {string} prompt
 * @property {string} help
 * @property {boolean} required
 * @property {boolean} many Whether an answer is a list of labels, or of marks.
 * @property {boolean} of_pairs
 * @property {boolean} transcript
 * @property {boolean} edit
 * @property {boolean} ties
 * @property {string} on The field that it marks or edits.
 * @property {Pick[]} values All that can be stored, in the order of a stored list.
 * @property {AnswerOption[]} options
 * @property {[number, string][]} ticks
 * @property {[string, string][]} merged Each merged label, and the one that it counts as.
 * @property {(string | number)[] | null} when The earlier answers after which it is asked.
 * @property {boolean} follows_parts
 * @property {[Pick | null, number][]} credits
 * @property {boolean} stops_at_failure
 * @property {number} asked_since The first version of the form that has it.
 * @property {string[][]} not_offered The labels that raters could not pick, by version.
 * @property {MarkRules} [marks]
 * @typedef {{ questions: Record<string, Question>, version: number, must_listen: boolean, submit_on_key: boolean,
 *   case_folds: Record<string, string> }} FormTable
 * @typedef {{ id: string, question: string, slot?: string, part?: number, after?: string[], opens_with?: Value,
 *   options?: AnswerOption[], subject?: string, marked?: MarkedText }} Cell
 * @typedef {{ heading?: string, title?: string, words?: string, points?: string, tags?: string[] }} PartRow
 * @typedef {{ kind: string, field: string | null, slot: string | null, questions: string[], has_main: boolean,
 *   rows: PartRow[] }} ChecklistTable
 * @typedef {{ cells: Cell[], slots?: string[], slots_play?: boolean, start?: Values, order?: string[],
 *   checklists?: ChecklistTable[] }} Cells
 */

export const NOT_APPLICABLE = /** @type {const} */ ({ not_applicable: true });
const LONGEST_TEXT = 100_000;
const MOST_RANGES = 8;
// biome-ignore lint/suspicious/noControlCharactersInRegex: These are the characters that Python counts as white space.
const PYTHON_SPACES = /[\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+/;

/** Split a text at white space, as Python does. @param {string} text */
export function splitAtSpaces(text) {
  return text.split(PYTHON_SPACES).filter(Boolean);
}

/** @param {unknown} value */
export function isNotApplicable(value) {
  return typeof value === "object" && value !== null && "not_applicable" in value && value.not_applicable === true;
}

/**
 * Tell whether two values, or two sets of stored answers, are equal. The order of keys makes no difference.
 * @param {unknown} a
 * @param {unknown} b
 * @returns {boolean}
 */
export function sameAnswers(a, b) {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) {
    return a === b;
  }
  const others = new Map(Object.entries(b));
  const alike = Array.isArray(a) === Array.isArray(b) && Object.keys(a).length === others.size;
  return alike && Object.entries(a).every(([key, value]) => sameAnswers(value, others.get(key)));
}

/** Name all the parts of a cell together. @param {Cell} cell */
export function wholeOf(cell) {
  return `${cell.slot ?? ""}..${cell.question}`;
}

/**
 * Tell whether an answer meets a condition. A list does by any entry, and a mark by its label or an attribute.
 * @param {(string | number)[]} accepted
 * @param {unknown} value
 * @returns {boolean}
 */
function meetsCondition(accepted, value) {
  if (typeof value === "object" && value !== null) {
    const named = Object.entries(value).filter(([key, part]) => key !== "text" && typeof part !== "number");
    return named.some(([, part]) => meetsCondition(accepted, part));
  }
  return accepted.some((wanted) => wanted === value);
}

/**
 * Return the ids of the cells that these answers call for. A cell depends only on cells before it.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Values} values
 */
export function askedCells(form, cells, values) {
  /** @type {Set<string>} */
  const asked = new Set();
  for (const cell of cells.cells) {
    const { when } = form.questions[cell.question];
    if (!when || cell.after?.some((earlier) => asked.has(earlier) && meetsCondition(when, values[earlier]))) {
      asked.add(cell.id);
    }
  }
  return asked;
}

/**
 * Return what an answer to a part earns, from 0 to 1, or null if it is not scored.
 * @param {Question} question
 * @param {Value | undefined} value
 */
export function creditOf(question, value) {
  if (value === null || value === undefined || isNotApplicable(value) || !question.credits.length) {
    return null;
  }
  const picks = /** @type {unknown[]} */ (Array.isArray(value) ? value : [value]);
  const earned = question.credits.filter(([pick]) => (picks.length ? picks.includes(pick) : pick === null));
  return Math.min(...earned.map(([, credit]) => credit));
}

/** Tell whether a rater may stop after this answer. @param {Question} question @param {Value | undefined} value */
export function stopsAt(question, value) {
  return question.stops_at_failure && creditOf(question, value) === 0;
}

/**
 * Return the ids of the cells that are asked, less the parts after a first failure.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Values} values
 */
export function dueCells(form, cells, values) {
  const due = askedCells(form, cells, values);
  const failed = new Set();
  for (const cell of cells.cells) {
    if (failed.has(wholeOf(cell))) {
      due.delete(cell.id);
    } else if (stopsAt(form.questions[cell.question], values[cell.id])) {
      failed.add(wholeOf(cell));
    }
  }
  return due;
}

/**
 * Drop the blanks, and the answers to cells that are not asked.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Values} values
 * @returns {Values}
 */
export function withoutUnasked(form, cells, values) {
  const asked = askedCells(form, cells, values);
  return Object.fromEntries(Object.entries(values).filter(([id, value]) => value !== null && asked.has(id)));
}

/**
 * Return the answers after a change. Cells that it opens get their starting values, and those it closes lose theirs.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Values} before
 * @param {Values} changes
 */
export function withChanges(form, cells, before, changes) {
  const values = { ...before, ...changes };
  const wasAsked = askedCells(form, cells, before);
  const asked = askedCells(form, cells, values);
  for (const cell of cells.cells) {
    if (asked.has(cell.id) && !wasAsked.has(cell.id) && !(cell.id in values)) {
      values[cell.id] = cell.opens_with ?? null;
    }
  }
  return withoutUnasked(form, cells, values);
}

/** Return the answers that a rater begins with. @param {FormTable} form @param {Cells} cells */
export function startValues(form, cells) {
  return withoutUnasked(form, cells, cells.start ?? {});
}

/**
 * Return an answer with each merged label replaced by the one that it counts as.
 * @param {Question} question
 * @param {Cell} cell
 * @param {Value} value
 * @returns {Value}
 */
export function withMerges(question, cell, value) {
  if (!question.merged.length || value === null || isNotApplicable(value)) {
    return value;
  }
  const hosts = new Map(question.merged);
  const counted = (/** @type {string} */ label) => hosts.get(label) ?? label;
  if (question.marks) {
    const marks = /** @type {Mark[]} */ (value).map((mark) => ({ ...mark, label: counted(mark.label) }));
    return storedSpans(question.marks, cell.marked, marks);
  }
  if (question.many) {
    return inStoredOrder(question, /** @type {string[]} */ (value).map(counted));
  }
  return counted(/** @type {string} */ (value));
}

/** Return each label once, in the order that Python sorts them. @param {Question} question @param {unknown[]} labels */
export function inStoredOrder(question, labels) {
  return /** @type {string[]} */ (question.values.filter((value) => labels.includes(value)));
}

/**
 * Return stored answers by cell, as they count.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Answers} answers
 * @returns {Values}
 */
export function countedValues(form, cells, answers) {
  /** @type {Values} */
  const values = {};
  for (const cell of cells.cells) {
    /** @type {unknown} */
    let value = answers;
    for (const key of [cell.question, cell.slot, cell.part && cell.part - 1]) {
      if (key !== undefined && value !== null) {
        value = Object.getOwnPropertyDescriptor(value, key)?.value ?? null;
      }
    }
    if (value !== null) {
      values[cell.id] = withMerges(form.questions[cell.question], cell, /** @type {Value} */ (value));
    }
  }
  return values;
}

/**
 * Return stored answers, which may be of an earlier version of the form, to go on editing.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Answers} answers
 */
export function valuesOf(form, cells, answers) {
  return withoutUnasked(form, cells, countedValues(form, cells, answers));
}

/** Say why a text cannot be stored, or return "". @param {string} text */
function textProblem(text) {
  const { length } = [...text];
  if (length > LONGEST_TEXT) {
    return tr("the text has {0} characters. Shorten it to {1}.", length, LONGEST_TEXT);
  }
  return /\p{Surrogate}/u.test(text) ? tr("The text has a broken character. Remove it.") : "";
}

/**
 * Return one cell's answer in its stored form, or undefined if it was never offered.
 * @param {Question} question
 * @param {Cells} cells
 * @param {Cell} cell
 * @param {Value} value
 * @returns {Value | undefined}
 */
function storedValue(question, cells, cell, value) {
  if (value === null || isNotApplicable(value)) {
    return value;
  }
  if (question.editor === "text") {
    const text = /** @type {string} */ (value);
    return splitAtSpaces(text).length ? text : null;
  }
  if (question.marks) {
    return storedSpans(question.marks, cell.marked, value) ?? undefined;
  }
  if (question.editor === "ranking") {
    const places = /** @type {string[][]} */ (value);
    const ranked = places.flat();
    const isRanking =
      ranked.length > 0 && ranked.length === cells.slots?.filter((slot) => ranked.includes(slot)).length;
    const fits = places.every((place) => place.length === 1 || (place.length > 1 && question.ties));
    return isRanking && fits ? places.map((place) => [...place].sort()) : undefined;
  }
  if (question.many) {
    const labels = /** @type {string[]} */ (value);
    return labels.every((label) => question.values.includes(label)) ? inStoredOrder(question, labels) : undefined;
  }
  const ofTask = cell.options?.map((option) => option.value).concat(question.merged.map(([merged]) => merged));
  return (ofTask ?? question.values).find((pick) => sameAnswers(pick, value));
}

/** Tell whether an answer is a ranking that leaves outputs out. @param {Question} question @param {Cells} cells @param {Value} value */
function isHalfAnswer(question, cells, value) {
  return question.editor === "ranking" && Array.isArray(value) && value.flat().length < (cells.slots?.length ?? 0);
}

/**
 * Return the cells that are required and have no answer, and those that are half answered, in the cursor's order.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Values} values
 */
export function missingCells(form, cells, values) {
  const due = dueCells(form, cells, values);
  return inCursorOrder(cells).filter((cell) => {
    const question = form.questions[cell.question];
    const value = values[cell.id] ?? null;
    return due.has(cell.id) && (value === null ? question.required : isHalfAnswer(question, cells, value));
  });
}

/** Return the cells in the order that the cursor takes: a checklist goes part by part. @param {Cells} cells */
export function inCursorOrder(cells) {
  const byId = new Map(cells.cells.map((cell) => [cell.id, cell]));
  return cells.order?.map((id) => /** @type {Cell} */ (byId.get(id))) ?? cells.cells;
}

/** Name a question in a message, with its slot if there are several. @param {FormTable} form @param {Cells} cells @param {Cell} cell */
export function cellName(form, cells, cell) {
  const slot = cell.slot && (cells.slots?.length ?? 0) > 1 ? ` (${cell.slot})` : "";
  return form.questions[cell.question].prompt + slot;
}

/**
 * Name some parts by their rising numbers, with those in succession as a range.
 * @param {string} kind
 * @param {number[]} parts
 */
function partNames(kind, parts) {
  const firsts = parts.filter((number, at) => parts[at - 1] !== number - 1);
  const lasts = parts.filter((number, at) => parts[at + 1] !== number + 1);
  const ranges = firsts.map((first, at) => (first === lasts[at] ? `${first}` : `${first}–${lasts[at]}`));
  const numbers = ranges.slice(0, MOST_RANGES).join(", ") + (ranges.length > MOST_RANGES ? ", …" : "");
  if (kind === "step") {
    return trn("step {numbers}", "steps {numbers}", parts.length, { numbers });
  }
  if (kind === "sentence") {
    return trn("sentence {numbers}", "sentences {numbers}", parts.length, { numbers });
  }
  return trn("row {numbers}", "rows {numbers}", parts.length, { numbers });
}

/**
 * Return values as stored answers. Each part of a question that is asked has a place, also if it is blank.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Values} values
 * @returns {Answers}
 */
function nestedAnswers(form, cells, values) {
  const asked = askedCells(form, cells, values);
  const wholes = new Set(cells.cells.filter((cell) => asked.has(cell.id)).map(wholeOf));
  const answers = Object.create(null); // A question can have any name.
  for (const cell of cells.cells.filter((each) => wholes.has(wholeOf(each)))) {
    if (cell.slot) {
      answers[cell.question] ??= {};
    }
    const holder = cell.slot ? answers[cell.question] : answers;
    const key = cell.slot ?? cell.question;
    if (cell.part) {
      holder[key] ??= [];
      holder[key].push(values[cell.id] ?? null);
    } else {
      holder[key] = values[cell.id] ?? null;
    }
  }
  return { ...answers };
}

/**
 * Check a draft, and return its answers in their stored form. A problem without a cell is in the note.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Values} draft
 * @param {string[]} flags
 * @param {string} note
 * @returns {{ answers: Answers } | { problem: string, cell: string | null }}
 */
export function checkJudgment(form, cells, draft, flags, note) {
  const isBadItem = flags.includes("bad_item");
  if (isBadItem && !splitAtSpaces(note).length) {
    return { problem: tr("Say in the note what is wrong with the item."), cell: null };
  }
  if (textProblem(note)) {
    return { problem: textProblem(note), cell: null };
  }
  /** @type {Values} */
  const checked = {};
  for (const cell of cells.cells) {
    const question = form.questions[cell.question];
    const value = storedValue(question, cells, cell, draft[cell.id] ?? null);
    if (value === undefined) {
      return { problem: tr("Still to answer: {prompt}", { prompt: cellName(form, cells, cell) }), cell: cell.id };
    }
    if (typeof value === "string" && textProblem(value)) {
      return { problem: textProblem(value), cell: cell.id };
    }
    // Of a bad item, what was half done or was there from the start is no answer.
    const isDropped = isBadItem && (isHalfAnswer(question, cells, value) || sameAnswers(value, cells.start?.[cell.id]));
    checked[cell.id] = isDropped ? null : value;
  }
  const values = withoutUnasked(form, cells, checked);
  const missing = isBadItem ? [] : missingCells(form, cells, values);
  if (missing.length) {
    const [first] = missing;
    const numbers = missing.flatMap((cell) => (cell.part && wholeOf(cell) === wholeOf(first) ? [cell.part] : []));
    const kind = cells.checklists?.find((checklist) => checklist.questions.includes(first.question))?.kind;
    const prompt = cellName(form, cells, first) + (kind ? ` · ${partNames(kind, numbers)}` : "");
    return { problem: tr("Still to answer: {prompt}", { prompt }), cell: first.id };
  }
  return { answers: nestedAnswers(form, cells, values) };
}
