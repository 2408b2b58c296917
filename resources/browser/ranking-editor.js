/** Puts outputs in order: by their keys, the best first, or by clicking and dragging. */

import { element, isTouchScreen } from "./dom.js";
import { tr } from "./words.js";

/** @import { Editing, Editor } from "./option-editors.js" */

/**
 * Show a chip for each output. The value is a list of places, each a list of the slots that tie there.
 * @param {Editing} editing
 * @returns {Editor}
 */
export function createRanking({ question, cells, name, value, edit }) {
  const slots = cells.slots ?? [];
  const places = () => /** @type {string[][]} */ (Array.isArray(value()) ? value() : []);
  const without = (/** @type {string} */ slot) =>
    places()
      .map((place) => place.filter((other) => other !== slot))
      .filter((place) => place.length);
  const withLast = (/** @type {string} */ slot) => [...without(slot), [slot]];
  const codeOf = (/** @type {number} */ at) => String(at + 1).padStart(String(slots.length).length, "0");
  const chips = new Map(slots.map((slot) => [slot, createChip(slot)]));
  const chipOf = (/** @type {string} */ slot) => /** @type {HTMLElement} */ (chips.get(slot));
  const row = element("div", { class: "options ranking", role: "group", "aria-label": name });

  /** @param {string[][]} ranking */
  function rank(ranking) {
    edit(ranking.length ? ranking.map((place) => [...place].sort()) : null, false);
  }

  /**
   * Drop an output: on another it ties with it, and between two it goes between.
   * @param {string} slot
   * @param {number} x
   */
  function drop(slot, x) {
    const ranking = without(slot);
    const boxOf = (/** @type {string} */ other) => chipOf(other).getBoundingClientRect();
    const tied = ranking.find((place) => place.map(boxOf).some(({ left, right }) => left <= x && x <= right));
    if (tied && question.ties) {
      tied.push(slot);
    } else {
      const isBefore = (/** @type {DOMRect} */ box) => (box.left + box.right) / 2 < x !== (document.dir === "rtl");
      ranking.splice(ranking.filter(([first]) => isBefore(boxOf(first))).length, 0, [slot]);
    }
    rank(ranking);
  }

  /**
   * Make a chip that can be dragged. A click gives it the next place, or takes away the one that it has.
   * @param {string} slot
   */
  function createChip(slot) {
    const chip = element("button", { type: "button", tabindex: -1 }, slot);
    let from = 0;
    let wasDragged = false;
    chip.addEventListener("pointerdown", (event) => {
      chip.setPointerCapture(event.pointerId);
      from = event.clientX;
      wasDragged = false;
    });
    chip.addEventListener("pointermove", (event) => {
      if (chip.hasPointerCapture(event.pointerId)) {
        chip.style.translate = `${event.clientX - from}px`;
      }
    });
    chip.addEventListener("lostpointercapture", () => chip.style.removeProperty("translate"));
    chip.addEventListener("pointerup", (event) => {
      wasDragged = chip.hasPointerCapture(event.pointerId) && Math.abs(event.clientX - from) > chip.offsetWidth / 2;
      chip.style.removeProperty("translate");
      if (wasDragged) {
        drop(slot, event.clientX);
      }
    });
    chip.addEventListener("click", (event) => {
      if (!wasDragged || !event.detail) {
        rank(places().flat().includes(slot) ? without(slot) : withLast(slot));
      }
    });
    return chip;
  }

  // Where the outputs are clips, their letters play them, and digits rank.
  const keys = cells.slots_play ? slots.map((slot, at) => `${codeOf(at)} (${slot})`).join(", ") : slots.join(" ");
  const [ordering, tying] = isTouchScreen()
    ? [tr("Tap the letters in order, the best first, or drag."), tr("Drop one on another to tie them.")]
    : [tr("Press {keys} in order, the best first, or drag.", { keys }), tr("= ties the last two.")];
  const hint = question.ties ? `${ordering} ${tying}` : ordering;
  return {
    element: element("div", {}, row, element("small", { class: "muted" }, hint)),
    hint,
    codes: () => new Map(slots.map((slot, at) => [codeOf(at), withLast(slot)])),
    press({ slot, digit, command }) {
      if (slot && !cells.slots_play) {
        rank(withLast(slot));
      } else if ((digit === "=" || digit === "-") && question.ties && places().length > 1) {
        rank([...places().slice(0, -2), places().slice(-2).flat()]);
      } else if (command === "clear") {
        rank(without(places().flat().at(-1) ?? ""));
      } else {
        return false;
      }
      return true;
    },
    show() {
      const ranked = places().flat();
      const signed = places().flatMap((place) =>
        place.flatMap((slot, at) => [element("b", { class: "muted" }, at ? "=" : ">"), chipOf(slot)]),
      );
      const rest = slots.filter((slot) => !ranked.includes(slot)).map(chipOf);
      const next = rest.length ? [element("i", { class: "next-place" })] : [];
      row.replaceChildren(...signed.slice(1), ...next, ...rest);
      for (const [slot, chip] of chips) {
        chip.ariaPressed = String(ranked.includes(slot));
      }
    },
  };
}
