/**
 * Shows a text exactly as it is stored, and paints boxes over it.
 * Each piece is one text node that never changes, so a place in the page maps to one offset in the source.
 */

import { element } from "./dom.js";

/** @import { MarkedText, Stretch } from "./span-values.js" */
/** @typedef {Stretch & { look: string, color?: string, caption?: string }} Painted */
/** @typedef {ReturnType<typeof createSpanView>} SpanView */

/**
 * Return a text as a browser can show it, with the same length.
 * @param {string} text
 */
function showable(text) {
  return text
    .replace(/\r(?=\n)/g, "\u2060")
    .replace(/[\r\u2028\u2029]/g, "\n")
    .replace(/[^\P{Cc}\t\n]/gu, "\ufffd");
}

/**
 * Move tags along their lines until none hides another.
 * @param {HTMLElement[]} tags
 */
function spreadTags(tags) {
  const measured = tags.map((tag) => ({ tag, box: tag.getBoundingClientRect() }));
  /** @type {Map<number, number>} Where the last tag of each line ends. */
  const lineEnds = new Map();
  for (const { tag, box } of measured.sort((first, second) => first.box.x - second.box.x)) {
    const left = Math.max(box.x, lineEnds.get(Math.round(box.y)) ?? 0);
    tag.style.marginLeft = `${left - box.x}px`;
    lineEnds.set(Math.round(box.y), left + box.width + 2);
  }
}

/**
 * Take over a card's body. A transcript has an element for each piece already, and any other text gets one.
 * @param {HTMLElement} body
 * @param {MarkedText} subject
 */
export function createSpanView(body, subject) {
  if (!body.querySelector(".markable")) {
    const holder = element("span", { class: "markable" });
    body.replaceChildren(body.querySelector(".marked-transcript") ?? element("div", { class: "exact-text" }, holder));
  }
  const layer = element("div", { class: "span-layer", "aria-hidden": "true" });
  body.prepend(layer);
  body.classList.add("marking");
  const letters = [...subject.text];
  /** The number of UTF-16 units before each code point. */
  const units = [0];
  for (const letter of letters) {
    units.push(units[units.length - 1] + letter.length);
  }
  const holders = body.querySelectorAll(".markable");
  const pieces = subject.pieces.map(([start, end], index) => {
    const node = new Text(showable(subject.text.slice(units[start], units[end])));
    holders[index]?.replaceChildren(node);
    return { start, end, node };
  });
  const characters = new Intl.Segmenter().segment(subject.text);
  /** @type {Map<object, Painted[]>} What each editor of this text wants painted. */
  const painted = new Map();

  /** @param {number} unit */
  const offsetOf = (unit) => units.findLastIndex((before) => before <= unit);

  /**
   * Return the piece that an offset is in. Between two, that is the later one, or with -1 the earlier.
   * @param {number} offset
   */
  function pieceAt(offset, direction = 1) {
    const found =
      direction > 0 ? pieces.find(({ end }) => offset <= end) : pieces.findLast(({ start }) => start <= offset);
    return found ?? pieces[0];
  }

  /**
   * Return where a stretch lies on the screen. Text of mixed direction can take several boxes on one line.
   * @param {Stretch} stretch
   */
  function boxes({ start, end }) {
    const piece = pieceAt(start);
    const place = (/** @type {number} */ offset) =>
      units[Math.min(Math.max(offset, piece.start), piece.end)] - units[piece.start];
    const range = new Range();
    range.setStart(piece.node, place(start));
    range.setEnd(piece.node, place(end));
    const all = [...range.getClientRects()];
    const wide = all.filter((box) => box.width > 0);
    return wide.length ? wide : all.slice(0, 1);
  }

  function repaint() {
    const origin = layer.getBoundingClientRect();
    const drawn = [...painted.values()].flat().flatMap((mark) =>
      boxes(mark).map((box, index) => {
        const made = element("div", { class: `span-box ${mark.look}` });
        made.style.setProperty("--label", mark.color ?? "var(--accent)");
        Object.assign(made.style, {
          left: `${box.x - origin.x}px`,
          top: `${box.y - origin.y}px`,
          width: `${box.width}px`,
          height: `${box.height}px`,
        });
        if (mark.caption && index === 0) {
          made.append(element("span", { dir: "auto" }, mark.caption));
        }
        return made;
      }),
    );
    layer.replaceChildren(...drawn);
    spreadTags([...layer.querySelectorAll("span")]);
  }

  const resizes = new ResizeObserver(() => (body.isConnected ? repaint() : resizes.disconnect()));
  for (const part of [body, ...body.children]) {
    resizes.observe(part);
  }

  return {
    length: letters.length,
    pieceAt,
    /** @type {object | null} The editor that the mouse marks for, where several questions mark this text. */
    owner: null,
    /** @param {Stretch} stretch */
    textOf: ({ start, end }) => letters.slice(start, end).join(""),
    /** @type {(editor: object, marks: Painted[]) => void} */
    paint(editor, marks) {
      painted.set(editor, marks);
      repaint();
    },
    /** @type {(stretch: Stretch, point: MouseEvent) => boolean} */
    covers: (stretch, { x, y }) =>
      boxes(stretch).some((box) => box.left - 2 <= x && x <= box.right + 2 && box.top <= y && y <= box.bottom),
    /** @type {(offset: number, direction: number) => number} Step by one character, which may be several code points. */
    stepped(offset, direction) {
      const character = characters.containing(direction > 0 ? units[offset] : units[offset] - 1);
      return character ? offsetOf(character.index + (direction > 0 ? character.segment.length : 0)) : offset;
    },
    /** @param {number} offset Tell whether the paragraph there runs from right to left, as its first letter decides. */
    runsBackwards(offset) {
      const line = subject.text.slice(subject.text.lastIndexOf("\n", units[offset] - 1) + 1);
      return /^\P{L}*[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}]/u.test(line);
    },
    /** @param {number} offset Return how far it lies above the view, as a negative number, or below it. */
    outOfView(offset) {
      const [box] = boxes({ start: offset, end: offset });
      const view = body.getBoundingClientRect();
      return box ? Math.min(box.top - view.top, 0) || Math.max(box.bottom - view.bottom, 0) : 0;
    },
    /** Return what the browser has selected of the text, cut to the piece in which the selection began. */
    selection() {
      const selected = getSelection();
      const range = selected?.rangeCount && !selected.isCollapsed ? selected.getRangeAt(0) : null;
      if (!selected || !range || !body.contains(selected.anchorNode)) {
        return null;
      }
      const parts = pieces
        .filter(({ node }) => range.intersectsNode(node))
        .map(({ start, end, node }) => ({
          start: node === range.startContainer ? offsetOf(units[start] + range.startOffset) : start,
          end: node === range.endContainer ? offsetOf(units[start] + range.endOffset) : end,
        }))
        .filter(({ start, end }) => start < end);
      const isForwards = selected.anchorNode === range.startContainer && selected.anchorOffset === range.startOffset;
      const part = parts.at(isForwards ? 0 : -1);
      const wholeLineEnd = (/** @type {number} */ offset) =>
        letters[offset - 1] === "\r" && letters[offset] === "\n" ? offset - 1 : offset;
      return part ? { start: wholeLineEnd(part.start), end: wholeLineEnd(part.end) } : null;
    },
  };
}
