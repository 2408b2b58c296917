/** Chooses a stretch of a text with the arrow keys: by word, or by character. */

/** @import { MarkedText, Stretch } from "./span-values.js" */
/** @import { SpanView } from "./span-view.js" */
/** @typedef {[number, number]} Edges A stretch from its fixed edge to its moving one. */
/** @typedef {{ direction: number, toEnd: boolean, byLetter: boolean }} Step */

/**
 * Return the stretch between two edges.
 * @param {Edges} edges
 * @returns {Stretch}
 */
export function stretchOf(edges) {
  return { start: Math.min(...edges), end: Math.max(...edges) };
}

/**
 * Return the edges after a step of the moving one, within one piece.
 * It goes to a word's end while it is after the fixed edge, and to a word's start before it.
 * @param {SpanView} view
 * @param {MarkedText} subject
 * @param {Edges} edges
 * @param {Step} step
 * @returns {Edges}
 */
export function extendedEdges(view, subject, [fixed, moving], { direction, toEnd, byLetter }) {
  const piece = view.pieceAt(fixed, moving >= fixed ? 1 : -1);
  const inPiece = (/** @type {number} */ offset) => Math.min(Math.max(offset, piece.start), piece.end);
  if (toEnd) {
    return [inPiece(fixed), direction > 0 ? piece.end : piece.start];
  }
  const starts = subject.words.map(([start]) => start).filter((start) => start < fixed);
  const ends = subject.words.map(([, end]) => end).filter((end) => end > fixed);
  const stops = [...starts, fixed, ...ends];
  const stop = direction > 0 ? stops.find((edge) => edge > moving) : stops.findLast((edge) => edge < moving);
  return [inPiece(fixed), inPiece(byLetter ? view.stepped(moving, direction) : (stop ?? moving))];
}

/**
 * Return the next word or character. After scrolling, that is the first word in view.
 * @param {SpanView} view
 * @param {MarkedText} subject
 * @param {Edges} edges
 * @param {Step} step
 * @returns {Edges}
 */
export function nextEdges(view, { words }, edges, { direction, toEnd, byLetter }) {
  const { start, end } = stretchOf(edges);
  if (toEnd) {
    return words.at(direction > 0 ? -1 : 0) ?? edges;
  }
  if (view.outOfView(edges[1])) {
    let low = 0;
    let high = words.length - 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = view.outOfView(words[middle][1]) < 0 ? [middle + 1, high] : [low, middle];
    }
    return words[low] ?? edges;
  }
  if (byLetter) {
    const from = direction > 0 ? end : start;
    const to = view.stepped(from, direction);
    const piece = view.pieceAt(to, direction);
    const within = Math.min(Math.max(from, piece.start), piece.end);
    return within === from ? [from, to] : [within, view.stepped(within, direction)];
  }
  return (direction > 0 ? words.find((word) => word[1] > end) : words.findLast((word) => word[0] < start)) ?? edges;
}
