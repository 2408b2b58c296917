/** A box for a comment, a transcript or an edit. An edit shows what it changed. */

import { isNotApplicable, splitAtSpaces } from "./answers.js";
import { element } from "./dom.js";
import { sharedEnds, shareEdited } from "./grading.js";
import { keyOf } from "./keys.js";
import { tr } from "./words.js";

/** @import { Editing, Editor } from "./option-editors.js" */

const MOST_STEPS_PER_KEY = 4_000_000; // Of a comparison that is made again after each key.
const WORDS_AND_SIGNS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+|\s+|./gsu;

/**
 * Return a text with every kind of line break as a line feed, which is how the window's box gives it back.
 * @param {string} text
 */
function withLineFeeds(text) {
  return text.replace(/\r\n|[\r\u2028\u2029]/g, "\n");
}

/**
 * Return an edited text with the words that were taken out and put in.
 * @param {string} before
 * @param {string} after
 */
function markedChanges(before, after) {
  const [oldWords, newWords] = [before, after].map((text) => [...(text.match(WORDS_AND_SIGNS) ?? [])]);
  const { head, tail } = sharedEnds(oldWords, newWords);
  const [a, b] = [oldWords, newWords].map((words) => words.slice(head, words.length - tail));
  const start = oldWords.slice(0, head).join("");
  const end = oldWords.slice(oldWords.length - tail).join("");
  if (a.length * b.length > MOST_STEPS_PER_KEY) {
    return [start, element("del", {}, a.join("")), element("ins", {}, b.join("")), end];
  }
  // How many words the two have in common, from each pair of places on.
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i -= 1) {
    for (let j = b.length - 1; j >= 0; j -= 1) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  /** @type {(string | HTMLElement)[]} */
  const middle = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      middle.push(a[i]);
      i += 1;
      j += 1;
    } else if (i < a.length && common[i + 1][j] === common[i][j]) {
      middle.push(element("del", {}, a[i]));
      i += 1;
    } else {
      middle.push(element("ins", {}, b[j]));
      j += 1;
    }
  }
  return [start, ...middle, end];
}

/**
 * Take a typed answer. An edit that is not touched stays as its subject is, with its own line breaks.
 * @param {Editing} editing
 * @returns {Editor}
 */
export function createTextBox({ question, cell, name, edit }) {
  const keys = { play: keyOf("play", true), submit: keyOf("submit", true) };
  const placeholder = question.transcript
    ? tr("Type what you hear. {play} plays and pauses, and {submit} submits.", keys)
    : tr("Type here. Esc leaves the box, and {submit} submits.", keys);
  // A browser's spelling check may send the text away, and its corrections would not be the rater's.
  const unaided = { spellcheck: "false", autocorrect: "off", autocapitalize: "off", autocomplete: "off" };
  const rows = question.edit ? 5 : 2;
  const box = element("textarea", { "aria-label": name, placeholder, rows, dir: "auto", tabindex: -1, ...unaided });
  const changes = element("div", { class: "changes", dir: "auto", role: "note", "aria-label": tr("Differences") });
  const status = element("small", { class: "muted" });
  box.addEventListener("input", () => edit(splitAtSpaces(box.value).length ? withLineFeeds(box.value) : null, false));
  return {
    element: element("div", { class: "text-answer" }, box, ...(question.edit ? [changes, status] : [])),
    box,
    press({ command, typing }) {
      // These enter the box, since Backspace outside it must not wipe a transcript.
      const enters = !typing && ["clear", "more", "less"].includes(command ?? "");
      if (enters) {
        box.focus();
      }
      return enters;
    },
    show(value) {
      const text = typeof value === "string" ? withLineFeeds(value) : "";
      // Spaces alone are no answer, and yet may be how one starts.
      const isBegun = !text && !splitAtSpaces(box.value).length && !isNotApplicable(value);
      if (text !== withLineFeeds(box.value) && !isBegun) {
        box.value = text;
        box.selectionEnd = question.edit ? 0 : text.length;
      }
      if (cell.subject !== undefined) {
        const subject = withLineFeeds(cell.subject);
        const share = shareEdited(subject, text, MOST_STEPS_PER_KEY);
        changes.replaceChildren(...markedChanges(subject, text));
        status.textContent = share === null ? "" : tr("{share} edited", { share: `${Math.round(100 * share)}%` });
      }
    },
  };
}
