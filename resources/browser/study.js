/** What `browser/page.py` tells the page of its study, its rater and their tasks. */

import { readBlock } from "./dom.js";

/** @import { Answers, Cells, FormTable } from "./answers.js" */
/** @import { LessonTable } from "./grading.js" */

/**
 * @typedef {object} Judgment One revision of the answers to a task.
 * @property {string} id
 * @property {string} task
 * @property {string | null} replaces
 * @property {number} revision
 * @property {boolean} skipped
 * @property {boolean} declined
 * @property {Answers} answers
 * @property {string[]} flags
 * @property {string} note
 * @property {number | null} seconds
 * @property {string | null} guideline The id of its version.
 * @property {string} created
 * @property {number} form_version
 */

/** @typedef {{ id: string, revision: number, consent: string, answers: Answers, created: string }} SignedIntake */

/**
 * @typedef {object} QueuedTask
 * @property {string} id
 * @property {string} fingerprint
 * @property {string} slots Their letters.
 * @property {number | null} pass_mark Only practice has one.
 * @property {Judgment[]} [judgments] Those that the lead has collected.
 * @property {string} [lesson] The hash of its right answers.
 * @property {boolean} [lesson_read]
 * @property {boolean} [answer_seen]
 * @property {Record<string, boolean>} [earlier] The tasks that showed its item before a correction, and whether an
 *   answer to each still stands.
 */

/** @typedef {Pick<QueuedTask, "id" | "earlier">} OtherTask One that another page has. */

/**
 * @typedef {object} ShownTask
 * @property {Parameters<typeof import("./stage.js").createStage>[0]["cards"]} cards
 * @property {Cells} cells
 * @property {LessonTable | null} lesson
 * @property {string} headline
 * @property {boolean} suggested
 */

/**
 * @typedef {object} Study
 * @property {string} study
 * @property {string} rater
 * @property {string} name The rater's.
 * @property {string} title
 * @property {{ number: number, follows: number, more: boolean, id: string, earlier: string[] }} cover
 * @property {boolean} is_later Whether the rater has had an earlier page or packet.
 * @property {string} page_name Of this file, as the lead wrote it.
 * @property {{ number: number, name: string }} sending The page that began these batches, and replaced all before it.
 * @property {{ name: string, tasks: OtherTask[] }[]} elsewhere The open tasks of the other batches, by the name of
 *   their page. It is "" for later ones.
 * @property {number} finished_elsewhere
 * @property {{ task: string, pass_mark: number, is_done: boolean, score: number | null }[]} earlier_practice
 * @property {string | null} code_letters Only a seat has a completion code.
 * @property {FormTable} form
 * @property {{ prompt: string, sentence: string, label: string, other: string }[][]} news Since each earlier version.
 * @property {Parameters<typeof import("./stage.js").createStage>[0]["options"]} rating
 * @property {{ warning: string, decline: boolean, break_minutes: number, daily_tasks: number,
 *   daily_minutes: number }} care
 * @property {Record<string, string>} guidelines The id of each version, by its number.
 * @property {{ id: string | null, version: number, html: string, html_since: Record<string, string> }} guideline
 *   `html_since` also has what is new, by the id of the version that the rater knows.
 * @property {{ consent: string, consent_html: string, form: FormTable, cells: Cells, always_asked: string[] }} intake
 * @property {SignedIntake[]} intakes Those that the lead has collected.
 */

/** Whether the file has all its parts. A download can be cut short. */
export const IS_WHOLE = document.getElementById("end") !== null;

/** @type {Study} */
export const STUDY = readBlock("study");

/** @type {QueuedTask[]} */
export const QUEUE = IS_WHOLE ? readBlock("queue") : [];

/**
 * Read what a task shows and asks.
 * @param {QueuedTask} task
 * @returns {ShownTask}
 */
export function shownTask(task) {
  return readBlock(`task-${task.id}`);
}
