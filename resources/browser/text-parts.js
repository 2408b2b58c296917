/** Shows the current sentence or entry, the answers so far, and the passages that citations lead to. */

import { allIn, revealAll } from "./rich-text.js";
import { announce } from "./words.js";

/** @type {Record<string, string>} The theme's name for the colour of each sign. */
const SIGN_TONES = { "✓": "good", "✗": "bad", "~": "warn", "•": "muted" };

/**
 * Show an answer at a part, or with an empty sign take it off. A sentence can consist of several elements.
 * @param {HTMLElement} body
 * @param {number} part
 * @param {string} sign
 * @param {string} words
 */
export function markPartIn(body, part, sign, words) {
  const pieces = allIn(body, `[data-part="${part}"]`);
  for (const [index, piece] of pieces.entries()) {
    const endsPart = !piece.matches("span") || pieces[index + 1]?.closest(".prose") !== piece.closest(".prose");
    piece.title = sign ? `${sign} ${words}` : "";
    piece.dataset.tone = SIGN_TONES[sign] ?? "";
    piece.dataset.sign = endsPart ? sign : "";
  }
}

/**
 * Highlight some parts of a text in place of the last, and scroll to them.
 * @param {HTMLElement} body
 * @param {number[]} parts
 */
function highlightParts(body, parts) {
  const all = allIn(body, "[data-part]");
  revealAll(all.filter((piece) => piece.classList.toggle("current-part", parts.includes(Number(piece.dataset.part)))));
}

/**
 * Return the numbers of the passages that a citation names.
 * @param {HTMLElement} citation
 */
function citedPassages(citation) {
  const [first, last] = (citation.dataset.cites ?? "").split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/**
 * Keep the one current part of a stage's texts, and follow their citations.
 * @param {HTMLElement} stage
 * @param {HTMLElement | undefined} passages The body of the card that citations refer to.
 */
export function createTextParts(stage, passages) {
  /** @type {{ body: HTMLElement, part: number } | null} */
  let current = null;
  /** @type {HTMLElement | null} */
  let followed = null;

  /** Return the citations of the current sentence. */
  const citedHere = () => (current ? allIn(current.body, `[data-cited-by="${current.part}"]`) : []);

  /** @param {HTMLElement} citation */
  function follow(citation) {
    followed = citation;
    if (passages) {
      highlightParts(passages, citedPassages(citation));
      announce(passages.querySelector(".current-part")?.textContent ?? "");
    }
  }

  /** Highlight the current part and the passages that it cites. */
  function refresh() {
    if (passages) {
      highlightParts(passages, citedHere().flatMap(citedPassages));
    }
    if (current) {
      highlightParts(current.body, [current.part]);
    }
  }

  return {
    follow,
    refresh,
    /** @type {(body: HTMLElement, part: number | null) => void} */
    show(body, part) {
      const isSame = part ? current?.body === body && current.part === part : current?.body !== body;
      if (isSame) {
        return; // The rater may have scrolled away on purpose.
      }
      if (current) {
        highlightParts(current.body, []);
      }
      current = part ? { body, part } : null;
      followed = null;
      refresh();
    },
    /** Follow the next citation of the current sentence, or if it has none, of any text. */
    followNext() {
      const among = citedHere().length ? citedHere() : allIn(stage, "[data-cites]");
      const shown = among.filter((citation) => citation.getClientRects().length);
      const next = shown[((followed ? shown.indexOf(followed) : -1) + 1) % shown.length];
      if (next) {
        revealAll([next]);
        follow(next);
      }
    },
  };
}
