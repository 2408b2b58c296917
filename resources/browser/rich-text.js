/** Shows the HTML that rich_text.py wrote, and scrolls to places in it. */

import { rendered } from "./dom.js";
import { showMediaIn } from "./media.js";
import { spoken } from "./words.js";

/**
 * Make an element from rendered text, with its fixed words in the rater's language, its formulas and its media.
 * @param {string} html
 */
export function richText(html) {
  const made = rendered(html);
  const translation = `data-tr-${spoken().code.toLowerCase()}`;
  for (const words of made.querySelectorAll(`[${translation}]`)) {
    words.textContent = words.getAttribute(translation);
  }
  /** @type {Record<string, string>} A glyph has its outline only where a text first uses it. */
  const outlines = {};
  for (const glyph of made.querySelectorAll("[data-glyph]")) {
    const number = glyph.getAttribute("data-glyph") ?? "";
    outlines[number] = glyph.getAttribute("d") ?? outlines[number];
    glyph.setAttribute("d", outlines[number]);
  }
  showMediaIn(made);
  return made;
}

/**
 * List the elements inside another that match a selector.
 * @param {Element} root
 * @param {string} selector
 */
export function allIn(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/**
 * Scroll as little as shows some elements, leaving out those of a hidden view. If they do not fit, their start shows.
 * @param {HTMLElement[]} elements
 */
export function revealAll(elements) {
  const shown = elements.filter((one) => one.getClientRects().length);
  shown.at(-1)?.scrollIntoView({ block: "nearest" });
  shown.at(0)?.scrollIntoView({ block: "nearest" });
}

/**
 * Scroll by a share of what is in view, and return whether anything moved.
 * @param {HTMLElement} view
 * @param {number} pages
 */
export function scrollPages(view, pages) {
  const before = view.scrollTop;
  view.scrollTop += pages * view.clientHeight;
  return view.scrollTop !== before;
}
