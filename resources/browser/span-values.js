/** Checks spans and puts them in their stored form, as `questions/spans.py` does. Offsets count code points. */

/** @typedef {{ start: number, end: number }} Stretch */
/** @typedef {{ label: string, [attribute: string]: unknown }} MarkKind */
/** @typedef {Stretch & MarkKind & { text?: string }} Mark */
/** @typedef {{ value: string, caption: string, retired: boolean, code: string, color: string }} KindOption */

/**
 * @typedef {object} MarkRules
 * @property {{ key: string, title: string, options: KindOption[] }[]} kinds The label, and then each attribute.
 * @property {string} nothing The code of "Nothing to mark".
 * @property {boolean} searched Whether there are too many labels for buttons.
 * @property {number} most
 * @property {boolean} snap
 * @property {boolean} omissions
 */

/**
 * @typedef {object} MarkedText
 * @property {string} text
 * @property {[number, number][]} words
 * @property {[number, number][]} pieces A span stays within one.
 */

/**
 * Compare two texts by code points, as Python does. JavaScript's own order goes by UTF-16 units.
 * @param {string} first
 * @param {string} second
 */
function compareCodePoints(first, second) {
  let index = 0;
  while (index < first.length && first[index] === second[index]) {
    index++;
  }
  return (first.codePointAt(index) ?? -1) - (second.codePointAt(index) ?? -1);
}

/**
 * Return a mark's label and attributes.
 * @param {MarkRules} rules
 * @param {Mark} mark
 * @returns {MarkKind}
 */
export function kindOf(rules, mark) {
  return { ...Object.fromEntries(rules.kinds.map(({ key }) => [key, mark[key]])), label: mark.label };
}

/**
 * Order two marks by their label, and then by each attribute.
 * @param {MarkRules} rules
 * @param {Mark} first
 * @param {Mark} second
 */
function compareKinds(rules, first, second) {
  return rules.kinds.map(({ key }) => compareCodePoints(String(first[key]), String(second[key]))).find(Boolean) ?? 0;
}

/**
 * Order two marks by position and then by kind. Only the same mark gives 0.
 * @param {MarkRules} rules
 * @param {Mark} first
 * @param {Mark} second
 */
export function compareMarks(rules, first, second) {
  return first.start - second.start || first.end - second.end || compareKinds(rules, first, second);
}

/**
 * Return marks as they are stored: in order, without repeats, and each with its text. Return null if any is wrong.
 * @param {MarkRules} rules
 * @param {MarkedText | undefined} subject
 * @param {unknown} marks
 * @returns {Mark[] | null}
 */
export function storedSpans(rules, subject, marks) {
  if (!subject || !Array.isArray(marks) || marks.length > rules.most) {
    return null;
  }
  const letters = [...subject.text];
  const stored = [];
  for (const mark of marks) {
    const { start, end } = mark ?? {};
    const isWhole = Number.isInteger(start) && Number.isInteger(end) && end >= start + (rules.omissions ? 0 : 1);
    if (!isWhole || !subject.pieces.some(([first, last]) => first <= start && end <= last)) {
      return null;
    }
    const text = letters.slice(start, end).join("");
    const isOffered = rules.kinds.every(({ key, options }) => options.some(({ value }) => value === mark[key]));
    if (!isOffered || (mark.text ?? text) !== text) {
      return null;
    }
    stored.push({ start, end, text, ...kindOf(rules, mark) });
  }
  stored.sort((first, second) => compareMarks(rules, first, second));
  return stored.filter((mark, index, all) => index === 0 || compareMarks(rules, all[index - 1], mark) !== 0);
}

/**
 * Tell whether each mark of one answer has its own mark of the same kind, in nearly the same place, in the other.
 * @param {MarkRules} rules
 * @param {Mark[]} first
 * @param {Mark[]} second
 * @param {number} tolerance One less the overlap that two marks need, as a share of their union.
 */
export function spansAgree(rules, first, second, tolerance = 0) {
  /** @type {(one: Mark, other: Mark) => boolean} */
  function isSame(one, other) {
    const union = Math.max(one.end, other.end) - Math.min(one.start, other.start);
    const shared = Math.min(one.end, other.end) - Math.max(one.start, other.start);
    const overlap = union ? shared / union : 1;
    return overlap >= 1 - tolerance - 1e-9 && compareKinds(rules, one, other) === 0;
  }

  /** @type {Map<Mark, Mark>} */
  const partners = new Map();
  /** @type {(mark: Mark, tried: Set<Mark>) => boolean} Find a mark a partner, moving others to theirs if need be. */
  function pair(mark, tried) {
    for (const other of second) {
      if (!tried.has(other) && isSame(mark, other)) {
        tried.add(other);
        const rival = partners.get(other);
        if (!rival || pair(rival, tried)) {
          partners.set(other, mark);
          return true;
        }
      }
    }
    return false;
  }

  return first.length === second.length && first.every((mark) => pair(mark, new Set()));
}
