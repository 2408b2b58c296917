/** The one line in which the page says what went wrong, or what to do next. */

import { element } from "./dom.js";
import { announce } from "./words.js";

export const noticeLine = element("p", { id: "notice", class: "strip", dir: "auto", hidden: true });

/**
 * Show a notice in place of the last one. An empty text clears it.
 * @param {string} text
 * @param {"warn" | "good" | "bad"} tone
 */
export function say(text, tone = "warn") {
  noticeLine.textContent = text;
  noticeLine.className = `strip ${tone}`;
  noticeLine.hidden = !text;
  if (text) {
    announce(text);
  }
}
