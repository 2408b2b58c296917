/**
 * Marks stretches of a text by mouse, touch or keys.
 * A new mark is selected, so that it can be adjusted or deleted at once. But a label's key changes only a mark that
 * was selected on purpose. Otherwise it chooses the label of the next mark. An attribute's button changes any mark
 * that is selected, since it comes after the label that made the mark.
 */

import { element, isTouchScreen } from "./dom.js";
import { keyOf } from "./keys.js";
import { say } from "./notice.js";
import { createKindButtons } from "./span-buttons.js";
import { extendedEdges, nextEdges, stretchOf } from "./span-keys.js";
import { compareMarks, kindOf, storedSpans } from "./span-values.js";
import { createSpanView } from "./span-view.js";
import { announce, tr, trn } from "./words.js";

/** @import { Press } from "./keys.js" */
/** @import { Edges } from "./span-keys.js" */
/** @import { Mark, MarkedText, MarkKind, MarkRules, Stretch } from "./span-values.js" */
/** @import { Painted, SpanView } from "./span-view.js" */

/**
 * @typedef {object} SpansSetup
 * @property {{ marks?: MarkRules }} question
 * @property {{ marked?: MarkedText }} cell
 * @property {unknown} value
 * @property {HTMLElement | null} body
 * @property {boolean} locked
 * @property {unknown} right A lesson's marks.
 * @property {(value: Mark[] | null, finished: boolean) => void} onChange
 */

/** @type {WeakMap<HTMLElement, SpanView>} Several questions can mark one text. */
const spanViews = new WeakMap();

/** @param {SpansSetup} setup */
export function createSpansEditor({ question, cell, value, body, locked, right, onChange }) {
  const rules = /** @type {MarkRules} */ (question.marks);
  const subject = cell.marked ?? { text: "", words: [], pieces: [[0, 0]] };
  const canvas = (cell.marked && body) || element("div");
  const view = spanViews.get(canvas) ?? createSpanView(canvas, subject);
  spanViews.set(canvas, view);
  const listOf = (/** @type {unknown} */ answer) => (Array.isArray(answer) ? /** @type {Mark[]} */ (answer) : null);
  let marks = listOf(value);
  /** @type {(Mark[] | null)[]} */
  const earlier = [];
  /** @type {Mark[]} What "Nothing to mark" removed. */
  let wiped = [];
  /** @type {Mark | null} */
  let selected = null;
  let onPurpose = false;
  /** @type {Edges | null} What was chosen with the keys or by touch, and waits for its label. */
  let pending = null;
  let caret = 0;
  /** The label and the attributes of the next mark. */
  let kind = /** @type {MarkKind} */ (
    Object.fromEntries(rules.kinds.map(({ key, options }) => [key, options.find(({ retired }) => !retired)?.value]))
  );
  const buttons = createKindButtons(rules, { choose, nothing: toggleNothing, leaveSearch: () => root.focus() });
  const status = element("p", { class: "span-status" });
  const list = element("ul", { class: "span-list" });
  const root = element("div", { class: "spans", tabindex: -1, role: "group" }, buttons.element, status, list);
  view.owner ??= root;

  /** @type {(first: Mark, second: Mark | null) => boolean} */
  const isSame = (first, second) => second !== null && compareMarks(rules, first, second) === 0;
  const optionsOf = (/** @type {MarkKind} */ mark) =>
    rules.kinds.map(({ key, options }) => options.find((option) => option.value === mark[key]));
  const captionOf = (/** @type {MarkKind} */ mark) =>
    optionsOf(mark)
      .map((option) => option?.caption)
      .join(" · ");
  const inWords = (/** @type {Mark} */ mark) => `${captionOf(mark)}: ${view.textOf(mark) || "‸"}`;

  /** @type {(mark: Mark, look: string, sign?: string) => Painted} */
  function paintedAs(mark, look, sign = mark.start === mark.end ? "‸ " : "") {
    return {
      start: mark.start,
      end: mark.end,
      look,
      color: optionsOf(mark)[0]?.color,
      caption: sign + captionOf(mark),
    };
  }

  /** @type {(mark: Mark, sign?: string) => HTMLElement} */
  function listEntry(mark, sign = "") {
    const words = element("bdi", {}, sign + inWords(mark));
    const entry = element("button", { type: "button", class: "quiet swatched" }, words);
    const remover = element("button", { type: "button", class: "quiet" }, "×");
    entry.style.setProperty("--label", optionsOf(mark)[0]?.color ?? "");
    entry.ariaPressed = String(isSame(mark, selected));
    remover.ariaLabel = `${tr("Delete")}: ${inWords(mark)}`;
    entry.addEventListener("click", () => goTo(mark));
    remover.addEventListener("click", () => remove(mark));
    return element("li", {}, entry, locked ? null : remover);
  }

  function hint() {
    if (isTouchScreen()) {
      return tr("Select some text, and then tap a label.");
    }
    if (!selected) {
      return tr("Drag over the text, or choose words with ← → and Shift and press a digit.");
    }
    const labelling = onPurpose
      ? tr("A label’s key relabels it.")
      : tr("A label’s key is for the next mark. To relabel this one, click it.");
    return `${labelling} ${tr("Shift with ← → moves its end, and Alt its start. Backspace deletes it.")}`;
  }

  function refresh() {
    const own = marks ?? [];
    const expected = listOf(right) ?? [];
    selected = own.find((mark) => isSame(mark, selected)) ?? null;
    buttons.show(marks?.length === 0 ? null : kind);
    status.textContent = trn("{n} mark", "{n} marks", own.length) + (locked ? "" : ` · ${hint()}`);
    if (list.contains(document.activeElement)) {
      root.focus();
    }
    list.replaceChildren(...own.map((mark) => listEntry(mark)), ...expected.map((mark) => listEntry(mark, "✓ ")));
    view.paint(root, [
      ...own.map((mark) => paintedAs(mark, mark === selected ? "selected" : "")),
      ...expected.map((mark) => paintedAs(mark, "expected", "✓ ")),
      ...(pending ? [{ ...stretchOf(pending), look: "pending" }] : []),
    ]);
  }

  /** @type {(changed: Mark[] | null, finished?: boolean) => void} */
  function store(changed, finished = false) {
    if (JSON.stringify(changed) !== JSON.stringify(marks)) {
      earlier.push(marks);
      marks = changed;
      onChange(changed, finished);
    }
    refresh();
  }

  /** @type {(stretch: Stretch, old?: Mark | null, ofKind?: MarkKind) => void} Add a mark, or replace an old one. */
  function put({ start, end }, old = null, ofKind = old ? kindOf(rules, old) : kind) {
    const mark = { ...ofKind, start, end };
    const others = rules.most > 1 ? (marks ?? []).filter((other) => !isSame(other, old) && !isSame(other, mark)) : [];
    const changed = storedSpans(rules, subject, [...others, mark]);
    pending = null;
    if (others.length >= rules.most) {
      say(tr("This question takes {n} marks at most. Remove one first.", { n: rules.most }));
    } else if (changed) {
      selected = mark;
      onPurpose &&= old !== null;
      caret = end;
      store(changed);
      announce(inWords(mark));
      return;
    }
    refresh();
  }

  /** @param {Mark | null} mark Select it on purpose. The next new mark gets its label and attributes. */
  function select(mark) {
    selected = mark;
    onPurpose = mark !== null;
    pending = null;
    if (mark && !optionsOf(mark).some((option) => option?.retired)) {
      kind = kindOf(rules, mark);
    }
    caret = mark?.end ?? caret;
    refresh();
  }

  /** @param {number} offset */
  function reveal(offset) {
    const distance = view.outOfView(offset);
    canvas.scrollBy(0, distance + (Math.sign(distance) * canvas.clientHeight) / 2);
  }

  /** @param {Mark} mark */
  function goTo(mark) {
    select(mark);
    reveal(mark.start);
    announce(inWords(mark));
  }

  /** @param {Mark | null} mark */
  function remove(mark) {
    const remaining = (marks ?? []).filter((other) => !isSame(other, mark));
    store(remaining.length ? remaining : null);
  }

  /** Return what the browser has selected, widened to whole words if the question wants that, and deselect it. */
  function takeSelection() {
    const stretch = view.selection();
    if (stretch) {
      getSelection()?.removeAllRanges();
    }
    if (!stretch || !rules.snap) {
      return stretch && stretch.start < stretch.end ? stretch : null;
    }
    const touched = subject.words.filter(([start, end]) => end > stretch.start && start < stretch.end);
    return touched.length ? { start: touched[0][0], end: touched[touched.length - 1][1] } : null;
  }

  /** Let a selection by touch, or by a screen reader's cursor, wait for its label. */
  function adoptSelection() {
    const stretch = takeSelection();
    if (stretch) {
      selected = null;
      pending = [stretch.start, stretch.end];
    }
  }

  /** @type {(key: string, option: string, byButton?: boolean) => void} Choose a label or an attribute. */
  function choose(key, option, byButton = false) {
    adoptSelection();
    kind = { ...kind, [key]: option };
    if (selected && (onPurpose || (byButton && key !== "label"))) {
      put(selected, selected, { ...kindOf(rules, selected), [key]: option });
    } else if (key === "label" && pending && pending[0] !== pending[1]) {
      put(stretchOf(pending));
    } else {
      selected = null;
      refresh();
      announce(captionOf(kind));
    }
  }

  function toggleNothing() {
    pending = null;
    if (marks?.length === 0) {
      store(wiped.length ? wiped : null);
      return;
    }
    wiped = marks ?? [];
    store([], !wiped.length); // The cursor stays where the marks can be restored.
    if (wiped.length) {
      const key = keyOf("back");
      say(
        trn("Removed {n} mark. {key} restores it.", "Removed {n} marks. {key} restores them.", wiped.length, { key }),
      );
    }
  }

  /** @param {number} direction After drawing, the first step selects the new mark. */
  function stepToMark(direction) {
    const own = marks ?? [];
    const index = selected ? own.indexOf(selected) + direction * Number(onPurpose) : Math.min(direction, 0);
    if (own.length) {
      goTo(own[(index + own.length) % own.length]);
    }
  }

  /** Mark an omission after what is chosen, where the question has omissions. Elsewhere, mark what is chosen. */
  function markByKey() {
    const place = pending ? Math.max(...pending) : caret || view.length;
    if (rules.omissions || pending) {
      put(stretchOf(rules.omissions || !pending ? [place, place] : pending));
    }
  }

  /** @param {KeyboardEvent} event Move the choice of words, or an edge of the selected mark. */
  function moveByKey({ key, shiftKey, altKey, ctrlKey, metaKey }) {
    const onwards = ["End", view.runsBackwards(caret) ? "ArrowLeft" : "ArrowRight"];
    const step = {
      direction: onwards.includes(key) ? 1 : -1,
      toEnd: !key.startsWith("Arrow"),
      byLetter: (ctrlKey || metaKey) && !rules.snap,
    };
    /** @type {Edges} */
    const edges = pending ?? (selected ? [selected.start, selected.end] : [caret, caret]);
    if (selected && (shiftKey || altKey)) {
      const moved = extendedEdges(view, subject, shiftKey ? edges : [edges[1], edges[0]], step);
      if (moved[0] !== moved[1]) {
        put(stretchOf(moved), selected);
      }
      return;
    }
    selected = null;
    pending = (shiftKey ? extendedEdges : nextEdges)(view, subject, edges, step);
    caret = pending[1];
    reveal(caret);
    refresh();
    announce(view.textOf(stretchOf(pending)));
  }

  /** @param {MouseEvent} event Mark what was dragged over or double-clicked, or select the mark that was clicked. */
  function released(event) {
    const dragged = takeSelection();
    const under = (marks ?? []).filter((mark) => view.covers(mark, event));
    under.sort((first, second) => first.end - first.start - (second.end - second.start));
    root.focus({ preventScroll: true });
    if (dragged && event.detail !== 2) {
      put(dragged);
    } else if (dragged && !under.length) {
      const near = subject.words.filter(([start, end]) => end > dragged.start && start < dragged.end);
      const word = near.map(stretchOf).find((stretch) => view.covers(stretch, event));
      put(word ?? dragged);
    } else {
      const at = selected && onPurpose ? under.indexOf(selected) : -1;
      select(under[(at + 1) % under.length] ?? null); // Further clicks go round the marks that overlap.
    }
  }

  function undo() {
    if (!earlier.length) {
      return false;
    }
    marks = earlier.pop() ?? null;
    onChange(marks, false);
    refresh();
    return true;
  }

  /** @type {Record<string, (() => void) | undefined>} */
  const commands = {
    next_mark: () => stepToMark(1),
    previous_mark: () => stepToMark(-1),
    new_mark: markByKey,
    clear: () => (selected || !marks?.length) && remove(selected),
    find_label: buttons.searchBox && (() => buttons.searchBox?.focus()),
  };

  if (locked || !cell.marked) {
    for (const control of buttons.element.querySelectorAll("button, input")) {
      control.setAttribute("disabled", "");
    }
  } else {
    // A tap on a button clears the browser's selection, so it is read first.
    buttons.element.addEventListener("pointerdown", adoptSelection);
    canvas.addEventListener("pointerdown", () => {
      view.owner = root.closest("[aria-current]") ? root : view.owner;
    });
    canvas.addEventListener("mousedown", ({ button, target }) => {
      const isOnText = target !== canvas && !(target instanceof Element && target.closest("summary, img"));
      const isAsked = view.owner === root && !root.closest(":disabled");
      // A press on the scroll bar has the card's body as its target.
      if (button === 0 && isAsked && (isOnText || canvas.scrollHeight <= canvas.clientHeight)) {
        document.addEventListener("mouseup", (event) => root.isConnected && released(event), { once: true });
      }
    });
  }
  refresh();

  return {
    element: root,
    /** @param {unknown} changed */
    show(changed) {
      marks = listOf(changed);
      refresh();
    },
    /** @param {Press} press */
    press({ key, command, digit, typing, event }) {
      if (locked || typing || !cell.marked) {
        return false;
      }
      buttons.type(digit);
      const action = commands[key === "Delete" ? "clear" : (command ?? "")];
      if (/^(ArrowLeft|ArrowRight|Home|End)$/.test(event.key)) {
        moveByKey(event);
      } else if (key === "Esc" && (selected || pending)) {
        select(null);
      } else if (action) {
        action();
      } else {
        return digit !== null || (command === "back" && undo());
      }
      return true;
    },
  };
}
