/** What a page knows of its rater's other pages: what the lead told it, and what they have left in the store. */

import { QUEUE, STUDY } from "./study.js";

/** @import { Store } from "./store.js" */
/** @import { OtherTask } from "./study.js" */

/**
 * @typedef {object} OpenedPage What a page leaves in the store for the others.
 * @property {string} name Of its file.
 * @property {string} firstName That of the page which began its batches.
 * @property {string[]} replaces The ids of the pages before that one.
 * @property {string[]} continues The ids of the batches before it.
 * @property {OtherTask[]} tasks Those that the lead had not collected.
 */

/** Record in the store that this page was opened. @param {Store} store */
export async function notePageOpened(store) {
  const { cover, sending } = STUDY;
  if (!store.tables.pages.has(cover.id)) {
    /** @type {OpenedPage} */
    const page = {
      name: STUDY.page_name,
      firstName: sending.name,
      replaces: cover.earlier.slice(0, sending.number - 1),
      continues: cover.earlier.slice(sending.number - 1),
      tasks: QUEUE.filter((task) => !task.judgments).map(({ id, earlier }) => ({ id, earlier })),
    };
    await store.commit([["pages", cover.id, page]]);
  }
}

/** Return the name of the newest page that replaces this one, if the browser has opened any. @param {Store} store */
export function successorName(store) {
  const newer = [...store.tables.pages.values()].filter((page) => page.replaces.includes(STUDY.cover.id));
  return newer.sort((first, second) => first.replaces.length - second.replaces.length).at(-1)?.firstName;
}

/**
 * List the uncollected tasks of the other batches. `page` is "" where a later batch's name is not known yet.
 * @param {Store} store
 */
export function tasksElsewhere(store) {
  const later = [...store.tables.pages.values()].filter((page) => page.continues.includes(STUDY.cover.id));
  const byId = new Map(
    [...STUDY.elsewhere, ...later].flatMap(({ name, tasks }) =>
      tasks.map((task) => [task.id, { ...task, page: name }]),
    ),
  );
  for (const task of QUEUE) {
    byId.delete(task.id);
  }
  return [...byId.values()];
}

/**
 * Name the earlier batches that may have work which is neither collected nor in this store.
 * @param {Store} store
 * @param {(task: string) => boolean} isDone
 */
export function pagesWithOwnWork(store, isDone) {
  const sharing = new Set([...store.tables.pages.values()].map((page) => page.name));
  const apart = STUDY.elsewhere.filter(({ name }) => name && !sharing.has(name));
  return apart.filter(({ tasks }) => !tasks.every((task) => isDone(task.id))).map(({ name }) => name);
}
