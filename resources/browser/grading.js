/** Compares a judgment with a lesson's right answers. It mirrors `rater/practice_feedback.py`, and has no DOM. */

import { countedValues, dueCells, isNotApplicable, sameAnswers, splitAtSpaces } from "./answers.js";
import { spansAgree } from "./span-values.js";

/** @import { Answers, Cells, FormTable, Pick, Question, Value } from "./answers.js" */
/** @import { Mark } from "./span-values.js" */

/**
 * @typedef {{ cell: string, value: Value, tolerance: number, accepted?: Pick[] }} RightAnswer
 * @typedef {{ answers: RightAnswer[], reason: string, hint: string, pass_mark: number | null }} LessonTable
 */

/**
 * Count how many entries two lists share at their start, and then how many of the rest at their end.
 * @param {string[]} a
 * @param {string[]} b
 */
export function sharedEnds(a, b) {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a[head] === b[head]) {
    head += 1;
  }
  let tail = 0;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) {
    tail += 1;
  }
  return { head, tail };
}

/**
 * Return the characters put in, taken out or replaced, as a share of the longer text.
 * Return null if that takes more than `mostSteps`.
 * @param {string} first
 * @param {string} second
 */
export function shareEdited(first, second, mostSteps = Infinity) {
  const a = [...first];
  const b = [...second];
  const { head, tail } = sharedEnds(a, b);
  const across = b.slice(head, b.length - tail);
  if ((a.length - head - tail) * across.length > mostSteps) {
    return null;
  }
  const distances = Uint32Array.from({ length: across.length + 1 }, (_, at) => at);
  for (const letter of a.slice(head, a.length - tail)) {
    let diagonal = distances[0];
    distances[0] += 1;
    for (let at = 0; at < across.length; at += 1) {
      const replaced = diagonal + (letter === across[at] ? 0 : 1);
      diagonal = distances[at + 1];
      distances[at + 1] = Math.min(replaced, diagonal + 1, distances[at] + 1);
    }
  }
  return distances[across.length] / Math.max(a.length, b.length, 1);
}

/**
 * Return a text as it is compared. Spacing never counts, nor do case and punctuation in a transcript.
 * @param {FormTable} form
 * @param {Question} question
 * @param {string} text
 */
function comparedText(form, question, text) {
  const composed = text.normalize("NFC");
  if (!question.transcript) {
    return splitAtSpaces(composed).join(" ");
  }
  const folded = [...composed].map((letter) => form.case_folds[letter] ?? letter.toLowerCase()).join("");
  const words = splitAtSpaces(folded.replaceAll("’", "'").replace(/(?!')\p{P}/gu, " "));
  return splitAtSpaces(words.map((word) => word.replace(/^'+|'+$/g, "")).join(" ")).join(" ");
}

/**
 * Return the share of pairs in opposite orders, where a tie against an order counts half.
 * @param {string[][]} first
 * @param {string[][]} second
 */
function rankingDistance(first, second) {
  /** @type {(places: string[][], a: string, b: string) => number} */
  const order = (places, a, b) =>
    Math.sign(places.findIndex((place) => place.includes(a)) - places.findIndex((place) => place.includes(b)));
  const slots = first.flat();
  const pairs = slots.flatMap((a, at) => slots.slice(at + 1).map((b) => order(first, a, b) - order(second, a, b)));
  return pairs.reduce((sum, difference) => sum + Math.abs(difference) / 2, 0) / Math.max(pairs.length, 1);
}

/**
 * Return the labels that a list of options or of marks names, one for each entry.
 * @param {Value} value
 */
function labelsOfList(value) {
  return /** @type {(string | Mark)[]} */ (value).map((entry) => (typeof entry === "string" ? entry : entry.label));
}

/**
 * Tell whether two lists of options or of marks agree. Labels that only one side was offered are left out.
 * @param {Question} question
 * @param {Value} answer
 * @param {RightAnswer} right
 * @param {number} version
 */
function listsAgree(question, answer, right, version) {
  const unknown = [
    ...question.not_offered[version].filter((label) => !labelsOfList(answer).includes(label)),
    ...question.not_offered[0].filter((label) => !labelsOfList(right.value).includes(label)),
  ];
  const [own, wanted] = [answer, right.value].map((value) => {
    const labels = labelsOfList(value);
    return /** @type {Mark[]} */ (value).filter((_, at) => !unknown.includes(labels[at]));
  });
  if (question.marks) {
    return spansAgree(question.marks, own, wanted, right.tolerance);
  }
  return 2 * new Set([...own, ...wanted]).size - own.length - wanted.length <= right.tolerance;
}

/**
 * Tell whether an answer is right. It is not wrong for lacking a question or a label that was not offered.
 * @param {FormTable} form
 * @param {Question} question
 * @param {Value} answer
 * @param {RightAnswer} right
 * @param {number} version
 */
function isRightAnswer(form, question, answer, right, version) {
  if (answer === null) {
    return version < question.asked_since;
  }
  if (typeof right.value === "string" && question.not_offered[version].includes(right.value)) {
    return true;
  }
  if (right.value === null || isNotApplicable(answer) || isNotApplicable(right.value)) {
    return sameAnswers(answer, right.value);
  }
  if (right.accepted) {
    return right.accepted.some((pick) => sameAnswers(pick, answer));
  }
  if (question.many) {
    return listsAgree(question, answer, right, version);
  }
  if (question.editor === "ranking") {
    const distance = rankingDistance(/** @type {string[][]} */ (answer), /** @type {string[][]} */ (right.value));
    return distance <= right.tolerance + 1e-9;
  }
  const [own, wanted] = [answer, right.value].map((text) => comparedText(form, question, String(text)));
  return own === wanted || (right.tolerance > 0 && Number(shareEdited(own, wanted)) <= right.tolerance);
}

/**
 * Return the right answers that count. Those that the rater's own answers to parts left unasked do not.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {LessonTable} lesson
 * @param {Record<string, Value>} values
 */
export function countedRightAnswers(form, cells, lesson, values) {
  if (!cells.checklists || !Object.keys(values).length) {
    return lesson.answers;
  }
  const due = dueCells(form, cells, values);
  return lesson.answers.filter(({ cell }) => cell in values || due.has(cell));
}

/**
 * Return the cells that were answered wrongly, and a score from 0 to 1. Each question about parts earns the share of
 * them that is right. All other questions together earn 0 or 1.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {LessonTable} lesson
 * @param {Answers} answers
 * @param {boolean} skipped
 * @param {number} version The version of the form that was answered.
 */
export function gradeLesson(form, cells, lesson, answers, skipped, version = form.version) {
  const values = skipped ? {} : countedValues(form, cells, answers);
  const counted = new Map(countedRightAnswers(form, cells, lesson, values).map((right) => [right.cell, right]));
  /** @type {string[]} */
  const wrong = [];
  /** @type {Map<string | null, boolean[]>} By question for parts, and under null for all others. */
  const results = new Map();
  for (const cell of cells.cells) {
    const right = counted.get(cell.id);
    if (right) {
      const question = form.questions[cell.question];
      const isRight = isRightAnswer(form, question, values[cell.id] ?? null, right, Math.min(version, form.version));
      const group = cell.part ? cell.question : null;
      results.set(group, [...(results.get(group) ?? []), isRight]);
      if (!isRight) {
        wrong.push(cell.id);
      }
    }
  }
  if (!results.size) {
    return { wrong, score: lesson.answers.length ? 0 : 1 };
  }
  const shares = [...results].map(([group, each]) =>
    group === null ? Number(each.every(Boolean)) : each.filter(Boolean).length / each.length,
  );
  return { wrong, score: shares.reduce((sum, share) => sum + share) / shares.length };
}
