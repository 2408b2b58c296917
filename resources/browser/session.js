/** A rating session: the task on screen, its draft, and the moves from it. It mirrors `rater/session.py`. */

import { sameAnswers, startValues, valuesOf } from "./answers.js";
import { ActiveClock, TimeSinceBreak } from "./clock.js";
import { pagesWithOwnWork, tasksElsewhere } from "./other-pages.js";
import { gradedLesson, practiceStanding } from "./practice.js";
import { QUEUE, STUDY, shownTask } from "./study.js";

/** @import { Answers } from "./answers.js" */
/** @import { Change, Draft } from "./store.js" */
/** @import { OtherTask, QueuedTask, ShownTask } from "./study.js" */
/** @import { Submission, Work } from "./work.js" */

const PACE_FROM = 50; // Judgments that the estimate of the time left is made from.

/**
 * Return the ids of the tasks that a correction has replaced, or has made needless.
 * @param {Work} work
 * @param {OtherTask[]} tasks
 */
function droppedTasks(work, tasks) {
  const dropped = new Set();
  for (const task of tasks.filter((each) => each.earlier)) {
    const earlier = Object.entries(task.earlier ?? {}).filter(([id]) => work.counting.has(id));
    const stands = (/** @type {[string, boolean]} */ [id, mayStand]) => {
      const judgment = work.counting.get(id);
      return mayStand && !judgment?.skipped && !judgment?.flags.includes("bad_item");
    };
    const isNeedless = !work.counting.has(task.id) && earlier.some(stands);
    if (isNeedless) {
      dropped.add(task.id);
    }
    for (const [id, mayStand] of earlier) {
      if (!(isNeedless && mayStand)) {
        dropped.add(id);
      }
    }
  }
  return dropped;
}

export class Session {
  clock = new ActiveClock();
  stretch = new TimeSinceBreak();
  /** @type {{ task: QueuedTask, shown: ShownTask, submitted: Draft } | null} Null after the last task. */
  current = null;
  /** @type {Draft} */
  draft = { values: {}, flags: [], note: "" };
  /** Whether the task that was finished last was for practice. */
  isAfterPractice = false;
  /** @type {Promise<unknown>} */
  #savingDraft = Promise.resolve();

  /** @param {Work} work */
  constructor(work) {
    this.work = work;
    const others = tasksElsewhere(work.store);
    const dropped = droppedTasks(work, [...QUEUE, ...others]);
    this.tasks = QUEUE.filter((task) => !dropped.has(task.id));
    this.tasksElsewhere = others.filter((task) => !dropped.has(task.id));
    /** The earlier pages from which a return has to go back too. */
    this.pagesApart = pagesWithOwnWork(work.store, (id) => dropped.has(id) || work.counting.has(id));
    this.practice = practiceStanding(work);
    const drafted = this.unsubmitted.findLast((task) => this.#isOpen(task));
    this.#show(this.#unread() ?? drafted ?? this.#nextOpen());
  }

  get judgment() {
    return this.current ? this.work.counting.get(this.current.task.id) : undefined;
  }

  get isRevising() {
    return this.judgment?.skipped === false;
  }

  get isPractising() {
    return Boolean(this.current?.task.lesson) && !this.judgment;
  }

  /** Whether the task is done and its right answer was shown, so that it cannot be changed. */
  get isLocked() {
    return Boolean(this.judgment && (this.current?.task.lesson || this.current?.task.answer_seen));
  }

  get isEdited() {
    return this.current !== null && !sameAnswers(this.draft, this.current.submitted);
  }

  /** Whether the rater met this task's item before it was corrected. */
  get isCorrected() {
    const met = (/** @type {string} */ id) => this.work.counting.has(id) || this.work.draftOf(id);
    return !this.judgment && Object.keys(this.current?.task.earlier ?? {}).some(met);
  }

  /** The counts over all the rater's pages. */
  get progress() {
    const tasks = [...this.tasks, ...this.tasksElsewhere];
    const judgments = tasks.flatMap((task) => this.work.counting.get(task.id) ?? []);
    const passed = judgments.filter((judgment) => judgment.skipped);
    return {
      total: tasks.length + STUDY.finished_elsewhere,
      left: tasks.length - judgments.length,
      done: judgments.length - passed.length + STUDY.finished_elsewhere,
      skipped: passed.filter((judgment) => !judgment.declined).length,
    };
  }

  /** How many tasks of each other page are not known to be done, by the page's name. */
  get leftElsewhere() {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const { page } of this.tasksElsewhere.filter((task) => this.#isOpen(task))) {
      counts.set(page, (counts.get(page) ?? 0) + 1);
    }
    return counts;
  }

  /** Whether any task of this page is still to do. */
  get hasTasksLeft() {
    return this.tasks.some((task) => this.#isOpen(task));
  }

  /** Whether nothing is left in any page. A next batch without open tasks has feedback to read. */
  get isAllDone() {
    const isFeedbackNext = STUDY.cover.more && STUDY.elsewhere.every(({ name }) => name);
    return !this.progress.left && !isFeedbackNext;
  }

  /** The median time of the latest tasks, once three are timed. */
  get pace() {
    const latest = [...this.work.counting.values()].slice(-PACE_FROM);
    const seconds = latest.flatMap((judgment) =>
      judgment.skipped || judgment.revision > 1 ? [] : (judgment.seconds ?? []),
    );
    return seconds.length < 3 ? 0 : seconds.sort((first, second) => first - second)[seconds.length >> 1];
  }

  /** The tasks that were changed and then left without a submit. */
  get unsubmitted() {
    return this.tasks.filter((task) => this.work.draftOf(task.id));
  }

  /** The tasks before the next one to do. */
  get earlier() {
    const upcoming = this.tasks.slice(this.current ? this.#place : 0).find((task) => this.#isOpen(task));
    return this.tasks.slice(0, upcoming && this.tasks.indexOf(upcoming));
  }

  get #place() {
    return this.current ? this.tasks.indexOf(this.current.task) : this.tasks.length;
  }

  /**
   * Change the draft, and store it.
   * @param {Partial<Draft>} changes
   */
  async edit(changes) {
    if (this.current && !this.isLocked) {
      this.draft = { ...this.draft, ...changes };
      const saved = { draft: this.draft, seconds: this.clock.read(), over: this.judgment?.id ?? null };
      const saving = this.work.store.commit([["drafts", this.current.task.id, this.isEdited ? saved : undefined]]);
      this.#savingDraft = saving.catch(() => null); // The caller hears of it.
      await saving;
    }
  }

  /**
   * Store the draft as a judgment, and go on.
   * @param {Answers} answers The draft's values, checked and in their stored form.
   */
  async submit(answers) {
    await this.#finish({ answers, flags: this.draft.flags, note: this.draft.note, skipped: false, declined: false });
  }

  /**
   * Skip or decline the task, and go on. One that is judged already keeps its judgment, and loses the changes.
   * @param {boolean} declined
   */
  async skip(declined) {
    if (this.isLocked) {
      await this.goOn();
    } else if (this.isRevising) {
      await this.edit({ ...this.current?.submitted });
      this.#show(this.#nextOpen());
    } else {
      const note = declined ? "" : this.draft.note.toWellFormed();
      await this.#finish({ answers: {}, flags: [], note, skipped: true, declined });
    }
  }

  /** Leave a locked task, whose lesson has then been read. */
  async goOn() {
    if (this.current) {
      await this.work.markRead(this.current.task);
      this.#show(this.#unread() ?? this.#nextOpen());
    }
  }

  async back() {
    if (this.#place > 0) {
      await this.goTo(this.tasks[this.#place - 1]);
    }
  }

  /** Retrace one step of `back`. It never passes a task that is still to do. */
  async forward() {
    if (this.judgment) {
      await this.goTo(this.tasks[this.#place + 1] ?? this.#nextOpen());
    }
  }

  /** @param {QueuedTask | undefined} task */
  async goTo(task) {
    await this.#savingDraft;
    this.#show(task);
  }

  /** @param {Omit<Submission, "seconds">} said */
  async #finish(said) {
    if (!this.current) {
      return;
    }
    const { task } = this.current;
    const seconds = Math.round(this.clock.read() * 1000) / 1000;
    const lesson = gradedLesson(task, { ...said, form_version: STUDY.form.version });
    /** @type {Change[]} */
    const score = task.pass_mark === null ? [] : [["scores", task.id, lesson?.score ?? null]];
    await this.work.judge(task, { ...said, seconds }, score);
    this.stretch.add(seconds);
    this.isAfterPractice = task.pass_mark !== null;
    if (this.isAfterPractice) {
      this.practice = practiceStanding(this.work);
    }
    this.#show(lesson ? task : this.#nextOpen());
  }

  /** @param {OtherTask} task */
  #isOpen(task) {
    return !this.work.counting.has(task.id);
  }

  #nextOpen() {
    const isOpen = (/** @type {QueuedTask} */ task) => this.#isOpen(task);
    return this.tasks.slice(this.#place + 1).find(isOpen) ?? this.tasks.find(isOpen);
  }

  /** Return the first task whose lesson the rater has yet to read. */
  #unread() {
    const { work } = this;
    return this.tasks.find(
      (task) => task.lesson && work.counting.get(task.id)?.declined === false && !work.hasRead(task),
    );
  }

  /**
   * Return what the rater gets in place of a task. Practice comes first, and nothing after its failure or the day's cap.
   * @param {QueuedTask | undefined} task
   */
  #admitted(task) {
    if (!task || !this.#isOpen(task)) {
      return task;
    }
    if (this.work.isDayFull) {
      return undefined;
    }
    return task.lesson || this.practice.passed ? task : this.tasks.find((each) => each.lesson && this.#isOpen(each));
  }

  /** @param {QueuedTask | undefined} wanted */
  #show(wanted) {
    const task = this.#admitted(wanted);
    if (!task) {
      this.current = null;
      return;
    }
    const shown = shownTask(task);
    const judgment = this.work.counting.get(task.id);
    const isAnswered = judgment?.skipped === false;
    const values = isAnswered
      ? valuesOf(STUDY.form, shown.cells, judgment.answers)
      : startValues(STUDY.form, shown.cells);
    const submitted = { values, flags: judgment?.flags ?? [], note: judgment?.note ?? "" };
    this.current = { task, shown, submitted };
    const saved = this.isLocked ? undefined : this.work.draftOf(task.id);
    this.draft = saved?.draft ?? submitted;
    this.clock.reset(saved?.seconds ?? 0);
  }
}
