/** Puts questions and answers into words. The study's own captions, and what people typed, are never translated. */

import { isNotApplicable, sameAnswers } from "./answers.js";
import { tr, trNoop, trn } from "./words.js";

/** @import { AnswerOption, Cell, Question, Value } from "./answers.js" */

const PAIR_CAPTIONS = [trNoop("A is better"), trNoop("B is better"), trNoop("About the same"), trNoop("Both are bad")];

/**
 * Return a question's prompt, and say if it is optional.
 * @param {Question} question
 */
export function promptOf({ prompt, required }) {
  return required ? prompt : tr("{prompt} (optional)", { prompt });
}

/**
 * Return an option's caption. A pair's default captions are translated, unless the lead has reworded any.
 * @param {Question} question
 * @param {AnswerOption} option
 * @param {string} caption
 */
export function optionCaption(question, option, caption = option.caption) {
  if (option.value === null) {
    return tr("None of these");
  }
  const isDefault = question.of_pairs && question.options.every((other) => PAIR_CAPTIONS.includes(other.caption));
  return isDefault ? tr(caption) : caption;
}

/**
 * Tell whether an answer has an option. The empty list has "None of these".
 * @param {Value} value
 * @param {AnswerOption} option
 */
export function hasOption(value, option) {
  if (Array.isArray(value)) {
    return option.value === null ? !value.length : value.some((entry) => entry === option.value);
  }
  return value !== null && sameAnswers(value, option.value);
}

/**
 * Say which key gives which answer. A number that is its own key is said once.
 * @param {Question} question
 * @param {Cell} cell
 */
export function keysInWords(question, cell) {
  const options = (cell.options ?? question.options).map((option) => ({
    ...option,
    caption: optionCaption(question, option, option.on_button),
  }));
  return (question.marks?.kinds.flatMap((kind) => kind.options) ?? options)
    .filter(({ code, retired }) => code && !retired)
    .map(({ code, caption }) => (code === caption ? code : `${code} ${caption}`))
    .join(", ");
}

/**
 * Return an answer in words.
 * @param {Question} question
 * @param {Cell} cell
 * @param {Value} value
 */
export function answerInWords(question, cell, value) {
  if (value === null) {
    return tr("No answer");
  }
  if (isNotApplicable(value)) {
    return tr("Not applicable");
  }
  if (question.marks && Array.isArray(value)) {
    return value.length ? trn("{n} mark", "{n} marks", value.length) : tr("Nothing to mark");
  }
  if (question.editor === "ranking") {
    return /** @type {string[][]} */ (value).map((place) => place.join(" = ")).join(" > ");
  }
  const chosen = (cell.options ?? question.options).filter((option) => hasOption(value, option));
  const captions = chosen.map((option) => optionCaption(question, option)).join(", ");
  return captions || (question.ticks.find(([point]) => point === value)?.[1] ?? String(value));
}
