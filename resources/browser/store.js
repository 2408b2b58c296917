/** Keeps one rater's work in the browser's IndexedDB, with a copy in memory. All their pages of a study share it. */

/** @import { Values } from "./answers.js" */
/** @import { Judgment, SignedIntake } from "./study.js" */

/** @typedef {{ values: Values, flags: string[], note: string }} Draft What is on screen and not yet submitted. */
/** @typedef {{ id: string, computer: string, fresh: boolean }} Stamp */

/**
 * @typedef {object} Tables
 * @property {Map<string, Judgment>} judgments By id, oldest first.
 * @property {Map<string, SignedIntake>} intakes By id.
 * @property {Map<string, string>} fingerprints Of the tasks that have work.
 * @property {Map<string, string>} lessons Each lesson that was read, by its task.
 * @property {Map<string, number | null>} scores Of practice tasks, for a later page that lacks them.
 * @property {Map<string, { draft: Draft, seconds: number, over: string | null }>} drafts By task. Each changes the
 *   judgment that it is `over`.
 * @property {Map<string, true>} deliveries The ids of the pages that work was done in.
 * @property {Map<"own", Stamp>} stamp
 * @property {Map<"ids", string[]>} returned The work that is in a return.
 * @property {Map<string, string | boolean>} choices Such as the language.
 */

/** @typedef {[table: keyof Tables, key: string, value: unknown]} Change A value of undefined deletes. */

const RECORDS = "records";
const RELOAD_TAKES = 500; // Milliseconds in which a tab that is reloaded gives up its lock.

export class StoreError extends Error {}

/**
 * @template Result
 * @param {IDBRequest<Result>} request
 * @returns {Promise<Result>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * Wait until no other tab has a store open, and keep the others waiting for as long as this one lives.
 * @param {string} name
 * @param {() => void} onWaiting
 */
async function lockStore(name, onWaiting) {
  const timer = setTimeout(async () => {
    const { pending } = await navigator.locks.query();
    if (!isLocked && pending?.some((lock) => lock.name === name)) {
      onWaiting();
    }
  }, RELOAD_TAKES);
  let isLocked = false;
  await new Promise((resolve, reject) => {
    navigator.locks.request(name, () => new Promise(() => resolve(null))).catch(reject);
  }).finally(() => clearTimeout(timer));
  isLocked = true;
}

export class Store {
  /** @type {Tables} */
  tables = {
    judgments: new Map(),
    intakes: new Map(),
    fingerprints: new Map(),
    lessons: new Map(),
    scores: new Map(),
    drafts: new Map(),
    deliveries: new Map(),
    stamp: new Map(),
    returned: new Map(),
    choices: new Map(),
  };
  /** @type {IDBDatabase | null} */
  #database = null;
  #lastOrder = 0;

  /** Whether the browser keeps anything. If not, the work lives only as long as the tab. */
  get lasts() {
    return this.#database !== null;
  }

  /**
   * Read what is stored, once this is the only tab that uses it.
   * @param {string} name
   * @param {() => void} onWaiting
   */
  async open(name, onWaiting) {
    try {
      await lockStore(name, onWaiting);
      const request = indexedDB.open(name);
      request.onupgradeneeded = () => request.result.createObjectStore(RECORDS);
      this.#database = await resultOf(request);
      const records = await resultOf(this.#database.transaction(RECORDS).objectStore(RECORDS).getAll());
      for (const { change, order } of records.sort((first, second) => first.order - second.order)) {
        this.#remember(change);
        this.#lastOrder = order;
      }
      await this.commit([["choices", "opened", true]]); // Some browsers read, and refuse to write.
    } catch {
      this.#database = null;
    }
  }

  /**
   * Store all of some changes or none. Once this resolves, they survive a crash. Otherwise it throws a StoreError.
   * @param {Change[]} changes
   */
  async commit(changes) {
    if (this.#database) {
      await this.#write(this.#database, changes).catch((error) => {
        throw new StoreError(error?.name ?? "AbortError");
      });
    }
    for (const change of changes) {
      this.#remember(change);
    }
  }

  /**
   * @param {IDBDatabase} database
   * @param {Change[]} changes
   */
  async #write(database, changes) {
    const transaction = database.transaction(RECORDS, "readwrite", { durability: "strict" });
    const records = transaction.objectStore(RECORDS);
    try {
      for (const change of changes) {
        const [table, key, value] = change;
        this.#lastOrder += 1;
        if (value === undefined) {
          records.delete([table, key]);
        } else {
          records.put({ change, order: this.#lastOrder }, [table, key]);
        }
      }
    } catch (error) {
      transaction.abort();
      throw error;
    }
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
  }

  /** @param {Change} change */
  #remember([table, key, value]) {
    const rows = /** @type {Map<string, unknown>} */ (this.tables[table]);
    rows.delete(key);
    if (value !== undefined) {
      rows.set(key, value);
    }
  }
}
