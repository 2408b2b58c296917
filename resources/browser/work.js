/** All that a rater has done: what the page carries from the lead, and what the browser has stored. */

import { countedValues, sameAnswers } from "./answers.js";
import { hexOf, sha256Of } from "./cipher.js";
import { QUEUE, STUDY, shownTask } from "./study.js";

/** @import { Answers } from "./answers.js" */
/** @import { Change, Store } from "./store.js" */
/** @import { Judgment, QueuedTask, SignedIntake } from "./study.js" */

/** @typedef {Pick<Judgment, "answers" | "flags" | "note" | "seconds" | "skipped" | "declined">} Submission */

function randomId() {
  return hexOf(crypto.getRandomValues(new Uint8Array(10)));
}

/** Return a hash that is enough to tell most computers apart, and too short to name one. */
async function computerDigest() {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  const traits = [
    STUDY.rater,
    navigator.platform,
    navigator.hardwareConcurrency,
    screen.width,
    screen.height,
    timeZone,
  ];
  return hexOf(await sha256Of(traits.join(" "))).slice(0, 3);
}

function timeNow() {
  return new Date().toISOString().replace(/\.\d+Z$/, "+00:00");
}

/**
 * Tell whether a revision counts before another: an answer over a skip, the longer line, the greater id.
 * @param {Judgment} judgment
 * @param {Judgment} other
 */
function outranks(judgment, other) {
  const lead = Number(other.skipped) - Number(judgment.skipped) || judgment.revision - other.revision;
  return lead ? lead > 0 : judgment.id > other.id;
}

/**
 * Tell whether a question offers a label that it did not at an earlier version of the form.
 * @param {string} name
 * @param {number} version
 */
function offersMoreThanAt(name, version) {
  const lacking = STUDY.form.questions[name].not_offered;
  return (lacking[version] ?? []).some((label) => !lacking[STUDY.form.version].includes(label));
}

/**
 * Tell whether a submission adds nothing to a task's judgment. Such a revision would reopen a decided case.
 * The same answer after a label was added says more: no to that label.
 * @param {QueuedTask} task
 * @param {Submission} submission
 * @param {Judgment} last
 */
function repeatsJudgment(task, submission, last) {
  if (last.declined && submission.skipped) {
    return true;
  }
  const { cells } = shownTask(task);
  const said = (/** @type {Submission} */ { skipped, flags, note, answers }) => [
    skipped,
    flags,
    note,
    Object.keys(answers).sort(),
    countedValues(STUDY.form, cells, answers),
  ];
  const isOfferedMore = Object.keys(submission.answers).some((name) => offersMoreThanAt(name, last.form_version));
  return !submission.declined && !isOfferedMore && sameAnswers(said(submission), said(last));
}

export class Work {
  /** @type {Map<string, Judgment>} By id, oldest first. */
  judgments = new Map();
  /** @type {Map<string, SignedIntake>} */
  intakes = new Map();
  /** @type {Map<string, Judgment>} The revision that counts, by task. */
  counting = new Map();
  /** @type {Set<string>} The judgments and intakes that are in no return, and not collected. */
  unreturned = new Set();

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
    this.reread();
  }

  /** Join the stored work with the collected work, whose text the lead may have erased since. */
  reread() {
    const { judgments, intakes, returned } = this.store.tables;
    const collected = QUEUE.flatMap((task) => task.judgments ?? []);
    for (const judgment of [...judgments.values(), ...collected]) {
      this.#take(judgment);
    }
    this.intakes = new Map([...intakes.values(), ...STUDY.intakes].map((signed) => [signed.id, signed]));
    const safe = new Set([...collected, ...STUDY.intakes].map(({ id }) => id).concat(returned.get("ids") ?? []));
    this.unreturned = new Set([...judgments.keys(), ...intakes.keys()].filter((id) => !safe.has(id)));
  }

  /** @param {Judgment} judgment */
  #take(judgment) {
    const rival = this.counting.get(judgment.task);
    this.judgments.set(judgment.id, judgment);
    if (!rival || rival.id === judgment.id || outranks(judgment, rival)) {
      this.counting.set(judgment.task, judgment);
    }
  }

  /** Whether any work was done in this browser, or loaded into it. */
  get isBegun() {
    return this.store.tables.stamp.size > 0;
  }

  /** The latest consent and intake answers. */
  get signed() {
    return [...this.intakes.values()].sort((first, second) => first.revision - second.revision).at(-1);
  }

  get needsConsent() {
    return Boolean(STUDY.intake.consent) && this.signed?.consent !== STUDY.intake.consent;
  }

  get needsIntake() {
    return STUDY.intake.always_asked.some((name) => !Object.hasOwn(this.signed?.answers ?? {}, name));
  }

  /**
   * Store some work, with the page that it was done in. The first gets the stamp that tells this copy from others.
   * @param {Change[]} changes
   */
  async #commit(changes) {
    if (!this.isBegun) {
      const fresh = !STUDY.is_later && !this.judgments.size && !this.intakes.size;
      changes.push(["stamp", "own", { id: randomId(), computer: await computerDigest(), fresh }]);
    }
    await this.store.commit([...changes, ["deliveries", STUDY.cover.id, true]]);
  }

  /**
   * Store a judgment in place of its task's draft, as a revision if the task has one already.
   * @param {QueuedTask} task
   * @param {Submission} submission
   * @param {Change[]} alongside What must be stored with it or not at all.
   */
  async judge(task, submission, alongside) {
    const last = this.counting.get(task.id);
    /** @type {Change[]} */
    const changes = [["drafts", task.id, undefined], ...alongside];
    if (last && repeatsJudgment(task, submission, last)) {
      await this.store.commit(changes);
      return;
    }
    const judgment = {
      ...submission,
      id: randomId(),
      task: task.id,
      replaces: last?.id ?? null,
      revision: (last?.revision ?? 0) + 1,
      guideline: STUDY.guideline.id,
      created: timeNow(),
      form_version: submission.skipped ? 0 : STUDY.form.version,
    };
    await this.#commit([...changes, ["judgments", judgment.id, judgment], ["fingerprints", task.id, task.fingerprint]]);
    this.#take(judgment);
    this.unreturned.add(judgment.id);
  }

  /**
   * Store the rater's consent to the present text, with their intake answers.
   * @param {Answers} answers
   */
  async sign(answers) {
    if (!this.needsConsent && sameAnswers(answers, this.signed?.answers)) {
      return;
    }
    const revision = (this.signed?.revision ?? 0) + 1;
    const signed = { id: randomId(), revision, consent: STUDY.intake.consent, answers, created: timeNow() };
    await this.#commit([["intakes", signed.id, signed]]);
    this.reread();
  }

  /** @param {QueuedTask} task */
  hasRead(task) {
    return Boolean(task.lesson_read) || this.store.tables.lessons.get(task.id) === task.lesson;
  }

  /** @param {QueuedTask} task */
  async markRead(task) {
    if (task.lesson && !this.hasRead(task)) {
      await this.#commit([
        ["lessons", task.id, task.lesson],
        ["fingerprints", task.id, task.fingerprint],
      ]);
    }
  }

  /**
   * Return a task's draft, unless the task was judged elsewhere since.
   * @param {string} task
   */
  draftOf(task) {
    const saved = this.store.tables.drafts.get(task);
    return saved?.over === (this.counting.get(task)?.id ?? null) ? saved : undefined;
  }

  /** Whether the rater has reached the cap on tasks or on minutes, for their own calendar day. */
  get isDayFull() {
    const { daily_tasks, daily_minutes } = STUDY.care;
    if (!daily_tasks && !daily_minutes) {
      return false;
    }
    const midnight = new Date().setHours(0, 0, 0, 0);
    const today = [...this.judgments.values()].filter((judgment) => Date.parse(judgment.created) >= midnight);
    const isFirstAnswer = (/** @type {Judgment} */ judgment) =>
      !judgment.skipped && (!judgment.replaces || this.judgments.get(judgment.replaces)?.skipped);
    const tasks = today.filter(isFirstAnswer).length;
    const minutes = today.reduce((sum, judgment) => sum + (judgment.seconds ?? 0), 0) / 60;
    return (daily_tasks > 0 && tasks >= daily_tasks) || (daily_minutes > 0 && minutes >= daily_minutes);
  }

  /** Make a seat's completion code, as `model/seats.py` does. @param {string} letters */
  async completionCode(letters) {
    const parts = [`seat ${STUDY.rater}`, `copy ${STUDY.rater} ${this.store.tables.stamp.get("own")?.id ?? ""}`];
    const digests = await Promise.all(parts.map(sha256Of));
    return digests.map((digest) => Array.from(digest.slice(0, 5), (byte) => letters[byte % 32]).join("")).join("-");
  }
}
