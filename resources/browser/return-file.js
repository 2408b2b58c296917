/** Saves a rater's work as the file that they send back, and loads such a file to go on from it. */

import { hexOf, sha256Of } from "./cipher.js";
import { element } from "./dom.js";
import { QUEUE, STUDY } from "./study.js";
import { tr } from "./words.js";

/** @import { Change } from "./store.js" */
/** @import { Work } from "./work.js" */

const RETURN_FORMAT = 1;
const DOWNLOAD_TAKES = 60_000; // Milliseconds.

let lastSavedAt = 0; // In seconds.

export class ReturnError extends Error {}

/** Name a return for its page and the local time. A browser would change a name that it has saved before. */
function nextReturnName() {
  lastSavedAt = Math.max(Math.floor(Date.now() / 1000), lastSavedAt + 1);
  const local = new Date((lastSavedAt - new Date().getTimezoneOffset() * 60) * 1000);
  const time = local.toISOString().slice(0, 19).replace("T", "_").replaceAll(":", "-");
  const page = STUDY.page_name.replace(/\.html?$/i, "").replace(/^\.|[^\p{L}\p{M}\p{N}._-]+/gu, "_");
  return `${page}.${time}.return.packet`;
}

/**
 * Return all the work that the page knows, also of tasks that only an earlier page had.
 * @param {Work} work
 */
function returnContents(work) {
  const { tables } = work.store;
  const numbers = new Map(Object.entries(STUDY.guidelines).map(([number, id]) => [id, Number(number)]));
  const judgments = [...work.judgments.values()].map((judgment) => {
    const id = judgment.guideline;
    if (id && !numbers.has(id)) {
      numbers.set(id, Math.min(0, ...numbers.values()) - 1); // A version that a restored study has lost.
    }
    return { ...judgment, guideline: id ? Number(numbers.get(id)) : null };
  });
  return {
    study: STUDY.study,
    rater: STUDY.rater,
    name: STUDY.name,
    cover: STUDY.cover,
    deliveries: [...new Set([...tables.deliveries.keys(), STUDY.cover.id])],
    stamp: tables.stamp.get("own") ?? null,
    former_stamps: [...tables.formerStamps.keys()],
    guidelines: Object.fromEntries([...numbers].map(([id, number]) => [number, id])),
    tasks: Object.fromEntries([...tables.fingerprints, ...QUEUE.map((task) => [task.id, task.fingerprint])]),
    lessons_read: Object.fromEntries(tables.lessons),
    practice: Object.fromEntries(tables.scores),
    judgments,
    intakes: [...work.intakes.values()],
  };
}

/**
 * Put the return among the browser's downloads, and return its name.
 * @param {Work} work
 */
export async function saveReturn(work) {
  const ids = [...work.judgments.keys(), ...work.intakes.keys()];
  const body = JSON.stringify(returnContents(work));
  const head = JSON.stringify({ annotator_return: RETURN_FORMAT, sha256: hexOf(await sha256Of(body)) });
  const name = nextReturnName();
  const address = URL.createObjectURL(new Blob([`${head}\n${body}\n`], { type: "application/octet-stream" }));
  element("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), DOWNLOAD_TAKES);
  // A return matters most when the browser can store nothing more, so that is no reason to fail.
  await work.store.commit([["returned", "ids", ids]]).catch(() => null);
  work.unreturned.clear();
  return name;
}

/**
 * Read a return of this rater and study. Throw a ReturnError for any other file.
 * @param {File} file
 * @returns {Promise<ReturnType<typeof returnContents>>}
 */
async function readReturn(file) {
  const start = await file.slice(0, 200).text();
  if (!start.startsWith(`{"annotator_return":${RETURN_FORMAT},`)) {
    throw new ReturnError(
      tr("{0} is not a file that this page saved. Choose one that ends in .return.packet.", file.name),
    );
  }
  const [head, body = ""] = (await file.text()).split(/\r?\n/);
  if (!head.includes(`"${hexOf(await sha256Of(body))}"`)) {
    throw new ReturnError(tr("{0} is damaged, or was changed. Choose another copy of it.", file.name));
  }
  const contents = JSON.parse(body);
  if (contents.study !== STUDY.study || contents.rater !== STUDY.rater) {
    throw new ReturnError(tr("{0} is of another study or another rater. Choose your own file.", file.name));
  }
  return contents;
}

/**
 * Add a return's work to what the browser has, and go on as the copy that saved it. The stamp that is given up stays
 * in later returns, since a completion code may have been made from it.
 * @param {Work} work
 * @param {File} file
 */
export async function loadReturn(work, file) {
  const loaded = await readReturn(file);
  const { tables } = work.store;
  const ids = [...loaded.judgments, ...loaded.intakes].map(({ id }) => id);
  const judgments = loaded.judgments.map((judgment) => ({
    ...judgment,
    guideline: loaded.guidelines[String(judgment.guideline)] ?? null,
  }));
  const worked = new Set([...judgments.map((judgment) => judgment.task), ...Object.keys(loaded.lessons_read)]);
  const own = tables.stamp.get("own");
  const stamp = loaded.stamp ?? own;
  const former = [...loaded.former_stamps, ...(own && own.id !== stamp?.id ? [own.id] : [])];
  /** @type {(table: Change[0], rows: [string, unknown][]) => Change[]} */
  const lacking = (table, rows) =>
    rows.flatMap(([key, value]) =>
      /** @type {Map<string, unknown>} */ (tables[table]).has(key) ? [] : [[table, key, value]],
    );
  await work.store.commit([
    ...lacking(
      "judgments",
      judgments.map((judgment) => [judgment.id, judgment]),
    ),
    ...lacking(
      "intakes",
      loaded.intakes.map((signed) => [signed.id, signed]),
    ),
    ...lacking(
      "fingerprints",
      [...worked].map((task) => [task, loaded.tasks[task]]),
    ),
    ...lacking("lessons", Object.entries(loaded.lessons_read)),
    ...lacking("scores", Object.entries(loaded.practice)),
    ...lacking(
      "deliveries",
      loaded.deliveries.map((id) => [id, true]),
    ),
    ...lacking(
      "formerStamps",
      former.map((id) => [id, true]),
    ),
    ["stamp", "own", stamp],
    ["returned", "ids", [...new Set([...(tables.returned.get("ids") ?? []), ...ids])]],
  ]);
  work.reread();
}
