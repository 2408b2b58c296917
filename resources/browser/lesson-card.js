/** The right answers to a task that is done, in place of its questions: after practice, or as an expert's feedback. */

import { answerInWords } from "./answer-words.js";
import { cellName } from "./answers.js";
import { element } from "./dom.js";
import { countedRightAnswers } from "./grading.js";
import { tr } from "./words.js";

/** @import { Cells, FormTable, Values } from "./answers.js" */
/** @import { LessonTable } from "./grading.js" */
/** @import { Place } from "./sheet.js" */

const MOST_LESSON_ROWS = 50; // The checklist marks every wrong part.

/**
 * Show each right answer beside the rater's own, and the reason. Without a lesson, only say that the task is closed.
 * @param {FormTable} form
 * @param {Cells} cells
 * @param {Place[]} places
 * @param {Values} own
 * @param {{ lesson: LessonTable, wrong: string[] } | null} graded
 */
export function createLessonCard(form, cells, places, own, graded) {
  const card = element("section", { class: "lesson", tabindex: -1 });
  if (!graded) {
    card.append(element("h2", {}, tr("This task is closed, so its answers cannot be changed.")));
    return card;
  }
  const { lesson, wrong } = graded;
  const counted = new Map(countedRightAnswers(form, cells, lesson, own).map(({ cell, value }) => [cell, value]));
  const listed = places.filter(({ id }) => counted.has(id));
  const rows = [];
  for (const { id, cell, question, box, partWords } of listed) {
    const isWrong = wrong.includes(id);
    const answer = answerInWords(question, cell, own[id] ?? null);
    const verdict = isWrong ? tr("✕ You said: {answer}", { answer }) : tr("✓ As you said");
    if (cell.part && isWrong) {
      box.append(element("small", { class: "wrong-part" }, verdict));
    }
    if (isWrong || !cell.part) {
      const prompt = cell.part ? `${cell.part} · ${partWords}` : cellName(form, cells, cell);
      const right = answerInWords(question, cell, counted.get(id) ?? null);
      rows.push(
        element("tr", {}, ...[prompt, right, verdict].map((words) => element("td", {}, element("bdi", {}, words)))),
      );
    }
  }
  const parts = listed.filter(({ cell }) => cell.part);
  const counts = { right: parts.filter(({ id }) => !wrong.includes(id)).length, all: parts.length };
  const count = parts.length ? tr("{right} of {all} answers in the checklist are as you said.", counts) : "";
  const outcome = wrong.length ? tr("✕ Not quite") : tr("✓ Right");
  const title = lesson.pass_mark === null ? tr("An expert decided otherwise on this earlier task") : outcome;
  card.classList.add(wrong.length ? "lesson-wrong" : "lesson-right");
  card.ariaLabel = title;
  card.append(
    element("h2", {}, title),
    element("table", {}, ...rows.slice(0, MOST_LESSON_ROWS)),
    ...[count, lesson.reason, lesson.hint].filter(Boolean).map((words) => element("p", { dir: "auto" }, words)),
  );
  return card;
}
