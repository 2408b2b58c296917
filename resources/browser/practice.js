/** How a rater stands in practice, in this page and in earlier ones. It mirrors `rater/practice_feedback.py`. */

import { gradeLesson } from "./grading.js";
import { QUEUE, STUDY, shownTask } from "./study.js";

/** @import { Judgment, QueuedTask } from "./study.js" */
/** @import { Work } from "./work.js" */

/**
 * Compare a judgment with its task's right answers. Return null if there is nothing to show.
 * @param {QueuedTask} task
 * @param {Pick<Judgment, "answers" | "skipped" | "declined" | "form_version"> | undefined} judgment
 */
export function gradedLesson(task, judgment) {
  const shown = task.lesson && judgment && !judgment.declined ? shownTask(task) : null;
  if (!shown?.lesson || !judgment) {
    return null;
  }
  const { answers, skipped, form_version } = judgment;
  return {
    lesson: shown.lesson,
    ...gradeLesson(STUDY.form, shown.cells, shown.lesson, answers, skipped, form_version),
  };
}

/**
 * Count the practice tasks: all, those done, and those right. A skipped one is wrong, and a declined one is left out.
 * @param {Work} work
 */
export function practiceStanding(work) {
  /** @type {Map<string, number | null | undefined>} A task that is still to do has no score. */
  const scores = new Map();
  let passMark = 0;
  for (const earlier of STUDY.earlier_practice) {
    scores.set(earlier.task, earlier.is_done ? earlier.score : work.store.tables.scores.get(earlier.task));
    passMark = earlier.pass_mark;
  }
  for (const task of QUEUE.filter((each) => each.pass_mark !== null)) {
    const judgment = work.counting.get(task.id);
    scores.set(task.id, judgment && (gradedLesson(task, judgment)?.score ?? null));
    passMark = task.pass_mark ?? 0;
  }
  const total = [...scores.values()].filter((score) => score !== null).length;
  const earned = [...scores.values()].filter((score) => typeof score === "number");
  // Rounded down, so that the number on screen never seems to reach a pass mark that was missed.
  const right = Math.floor(earned.reduce((sum, score) => sum + score, 0) * 100 + 1e-6) / 100;
  const isOver = earned.length === total;
  const passed = isOver && right >= passMark * total - 1e-9;
  return { total, done: earned.length, right, passMark, passed, failed: isOver && !passed };
}
