/**
 * Keeps one rater's work in the browser's IndexedDB, with a copy in memory. All their pages of a study share it.
 * Each commit is one encrypted record, which lists its changes.
 */

import { decryptJson, encryptJson, hexOf, keyFrom, sha256Of } from "./cipher.js";

/** @import { Values } from "./answers.js" */
/** @import { OpenedPage } from "./other-pages.js" */
/** @import { Judgment, SignedIntake } from "./study.js" */

/** @typedef {{ values: Values, flags: string[], note: string }} Draft What is on screen and not yet submitted. */
/** @typedef {{ id: string, computer: string, fresh: boolean }} Stamp */

/**
 * @typedef {object} Tables
 * @property {Map<string, Judgment>} judgments By id, oldest first.
 * @property {Map<string, SignedIntake>} intakes By id.
 * @property {Map<string, string>} fingerprints Of the tasks that have work.
 * @property {Map<string, string>} lessons The hash of each lesson that was read, by its task.
 * @property {Map<string, number | null>} scores Of practice tasks, for a later page that lacks them.
 * @property {Map<string, { draft: Draft, seconds: number, over: string | null }>} drafts By task. Each changes the
 *   judgment that it is `over`.
 * @property {Map<string, true>} deliveries The ids of the pages that work was done in.
 * @property {Map<string, OpenedPage>} pages Those that were opened with this store, by id.
 * @property {Map<"own", Stamp>} stamp
 * @property {Map<string, true>} formerStamps The ids of those that loading a return replaced.
 * @property {Map<"ids", string[]>} returned The work that is in a return.
 * @property {Map<string, string | boolean>} choices Such as the language.
 */

/** @typedef {[table: keyof Tables, key: string, value: unknown]} Change A value of undefined deletes. */

const RECORDS = "records";
const MOST_RECORDS = 300; // With more, the next commit joins them into one, so that opening stays quick.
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
    pages: new Map(),
    stamp: new Map(),
    formerStamps: new Map(),
    returned: new Map(),
    choices: new Map(),
  };
  /** @type {{ database: IDBDatabase, key: CryptoKey } | null} */
  #storage = null;
  #records = 0;
  /** @type {Promise<unknown>} */
  #lastCommit = Promise.resolve();

  /** Whether the browser keeps anything. If not, the work lives only as long as the tab. */
  get lasts() {
    return this.#storage !== null;
  }

  /**
   * Read what is stored, once this is the only tab that uses it.
   * @param {string} secret What only this rater's pages know. The store's name and its key are made from it.
   * @param {() => void} onWaiting
   */
  async open(secret, onWaiting) {
    try {
      const name = `annotator ${hexOf(await sha256Of(`name ${secret}`))}`;
      const key = await keyFrom(secret);
      await lockStore(name, onWaiting);
      const request = indexedDB.open(name);
      request.onupgradeneeded = () => request.result.createObjectStore(RECORDS, { autoIncrement: true });
      const database = await resultOf(request);
      const records = await resultOf(database.transaction(RECORDS).objectStore(RECORDS).getAll());
      for (const change of (await Promise.all(records.map((record) => decryptJson(key, record)))).flat()) {
        this.#remember(change);
      }
      this.#storage = { database, key };
      this.#records = records.length;
      await this.commit([]); // Some browsers read, and refuse to write.
    } catch {
      this.#storage = null;
    }
  }

  /**
   * Store all of some changes or none, after those that were given before. Once this resolves, they survive a crash.
   * Otherwise it throws a StoreError.
   * @param {Change[]} changes
   */
  commit(changes) {
    const committed = this.#lastCommit.then(async () => {
      await this.#write(changes).catch((error) => {
        throw new StoreError(error?.name ?? "AbortError");
      });
      for (const change of changes) {
        this.#remember(change);
      }
    });
    this.#lastCommit = committed.catch(() => null); // The caller hears of it.
    return committed;
  }

  /** @param {Change[]} changes */
  async #write(changes) {
    if (!this.#storage) {
      return;
    }
    const joins = this.#records >= MOST_RECORDS;
    // JSON would turn the undefined of a deletion into null, which is a value.
    const listed = changes.map((change) => (change[2] === undefined ? change.slice(0, 2) : change));
    const record = await encryptJson(this.#storage.key, joins ? [...this.#everything(), ...listed] : listed);
    const transaction = this.#storage.database.transaction(RECORDS, "readwrite", { durability: "strict" });
    try {
      if (joins) {
        transaction.objectStore(RECORDS).clear();
      }
      transaction.objectStore(RECORDS).put(record);
    } catch (error) {
      transaction.abort();
      throw error;
    }
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    this.#records = joins ? 1 : this.#records + 1;
  }

  /** List the changes that fill an empty store with all that this one has. */
  #everything() {
    return Object.entries(this.tables).flatMap(([table, rows]) => [...rows].map(([key, value]) => [table, key, value]));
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
