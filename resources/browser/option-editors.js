/** The editors that pick from options: buttons, a search box, and a slider. */

import { answerInWords, hasOption, optionCaption } from "./answer-words.js";
import { inStoredOrder, sameAnswers } from "./answers.js";
import { element, keyButton } from "./dom.js";
import { tr } from "./words.js";

/** @import { AnswerOption, Cell, Cells, Pick, Question, Value } from "./answers.js" */
/** @import { Press } from "./keys.js" */

/**
 * @typedef {object} Editing What an editor is made from. It shows the answer and reports edits, but never owns it.
 * @property {Question} question
 * @property {Cell} cell
 * @property {Cells} cells
 * @property {string} name For a screen reader.
 * @property {() => Value} value
 * @property {(value: Value, finished: boolean) => void} edit `finished` moves the cursor on.
 *
 * @typedef {object} Editor
 * @property {HTMLElement} element
 * @property {(value: Value) => void} show
 * @property {string} [hint] For a screen reader, in place of the options' keys.
 * @property {boolean} [single] Whether one code gives the whole answer.
 * @property {HTMLInputElement | HTMLTextAreaElement} [box] Where the answer is typed.
 * @property {() => Map<string, Value>} [codes] What can be typed now, and the answer that each would give.
 * @property {(steps: number) => Value} [stepped] The answer some steps up or down its scale.
 * @property {(press: Press) => boolean} [press] Takes a key before the sheet does.
 */

const LONGEST_IN_ROW = 44; // Characters. Longer captions stand in a list.

/**
 * Return the answer once an option is picked. Unticking the last leaves none: "None of these" is said on purpose.
 * @param {Question} question
 * @param {Value} value
 * @param {AnswerOption} option
 * @returns {Value}
 */
function withPicked(question, value, option) {
  if (!question.many) {
    return option.value;
  }
  if (option.value === null) {
    return hasOption(value, option) ? null : [];
  }
  const ticked = /** @type {unknown[]} */ (Array.isArray(value) ? value : []);
  const labels = hasOption(value, option)
    ? ticked.filter((label) => label !== option.value)
    : [...ticked, option.value];
  return labels.length ? inStoredOrder(question, labels) : null;
}

/**
 * Return the value some steps from another, stopping at the ends. Without a value, start from an end.
 * @param {(Pick | null)[]} picks
 * @param {Value} value
 * @param {number} steps
 */
function stepAlong(picks, value, steps) {
  const at = picks.findIndex((pick) => sameAnswers(pick, value));
  const end = steps > 0 ? 0 : picks.length - 1;
  return picks[at < 0 ? end : Math.min(Math.max(at + steps, 0), picks.length - 1)];
}

/**
 * Make an option's button, which the cursor and the digits reach instead of Tab.
 * @param {Question} question
 * @param {AnswerOption} option
 * @param {() => void} action
 */
function optionButton(question, option, action) {
  const button = keyButton(optionCaption(question, option, option.on_button), option.code, action);
  button.tabIndex = -1;
  button.role = question.many ? "checkbox" : "radio";
  button.ariaLabel = optionCaption(question, option);
  if (option.color) {
    const swatch = element("i", { class: "option-swatch" });
    swatch.style.background = option.color;
    button.lastChild?.before(swatch);
  }
  return button;
}

/**
 * A button for each option. A retired one shows only while the answer has it.
 * @param {Editing} editing
 * @returns {Editor}
 */
export function createButtons({ question, cell, name, value, edit }) {
  const options = cell.options ?? question.options;
  const offered = () => options.filter((option) => !option.retired || hasOption(value(), option));
  const buttons = options.map((option) =>
    optionButton(question, option, () => edit(withPicked(question, value(), option), !question.many)),
  );
  const asList = cell.options || options.some((option) => option.caption.length > LONGEST_IN_ROW);
  const role = question.many ? "group" : "radiogroup";
  const picks = () => offered().map((option) => option.value);
  return {
    element: element("div", { class: asList ? "options listed" : "options", role, "aria-label": name }, ...buttons),
    single: !question.many,
    codes: () => new Map(offered().map((option) => [option.code, withPicked(question, value(), option)])),
    stepped: (steps) => (question.many ? value() : stepAlong(picks(), value(), steps)),
    show(shown) {
      options.forEach((option, at) => {
        buttons[at].ariaChecked = String(hasOption(shown, option));
        buttons[at].hidden = option.retired && !hasOption(shown, option);
      });
    },
  };
}

/**
 * Return a text without case, accents or vowel signs, and with Arabic and Persian digits as 0 to 9.
 * @param {string} text
 */
function foldedForSearch(text) {
  const bare = text
    .toUpperCase()
    .toLowerCase()
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "");
  return bare.replace(/[٠-٩۰-۹]/g, (digit) => String(digit.charCodeAt(0) % 16));
}

/**
 * Return the options that have every word of a text: an exact match, then those that start with it, then those with a
 * word that does, and the shortest first.
 * @param {Question} question
 * @param {string} text
 */
function matchingOptions(question, text) {
  const wanted = foldedForSearch(text).trim();
  const words = wanted.split(/\s+/);
  const ranked = question.options.flatMap((option) => {
    const caption = foldedForSearch(optionCaption(question, option));
    const stored = foldedForSearch(String(option.value ?? ""));
    const tests = [caption === wanted || stored === wanted, caption.startsWith(wanted), caption.includes(` ${wanted}`)];
    const matches = !option.retired && words.every((word) => `${caption} ${stored}`.includes(word));
    return matches ? [{ option, rank: [...tests, true].indexOf(true), length: caption.length }] : [];
  });
  return (wanted ? ranked.sort((a, b) => a.rank - b.rank || a.length - b.length) : ranked).map(({ option }) => option);
}

/**
 * A search box for many options, and beside it a button for each chosen one, which takes it out again.
 * @param {Editing} editing
 * @returns {Editor}
 */
export function createSearch({ question, cell, name, value, edit }) {
  const id = `matches-${encodeURIComponent(cell.id)}`;
  const n = question.options.filter((option) => !option.retired && option.value !== null).length;
  const placeholder = tr("Type to search {n} options", { n });
  const roles = { role: "combobox", "aria-label": name, "aria-controls": id, "aria-expanded": "false" };
  const box = element("input", { ...roles, placeholder, dir: "auto", autocomplete: "off", tabindex: -1 });
  const list = element("div", { id, class: "matches", role: "listbox", "aria-label": tr("Matching options") });
  const chosen = element("div", { class: "options" });
  /** @type {AnswerOption[]} */
  let matches = [];
  let current = 0;

  function close() {
    box.value = "";
    box.ariaExpanded = "false";
    box.removeAttribute("aria-activedescendant");
    matches = [];
    list.replaceChildren();
  }

  /** @param {AnswerOption} option */
  function pick(option) {
    close();
    edit(withPicked(question, value(), option), !question.many);
  }

  /** @param {number} row */
  function highlight(row) {
    list.children[current]?.removeAttribute("aria-selected");
    current = (row + matches.length) % matches.length;
    list.children[current]?.setAttribute("aria-selected", "true");
    list.children[current]?.scrollIntoView({ block: "nearest" });
    box.setAttribute("aria-activedescendant", `${id}-${current}`);
  }

  function search() {
    matches = matchingOptions(question, box.value);
    const rows = matches.map((option, at) => {
      const row = element("div", { id: `${id}-${at}`, role: "option", dir: "auto" }, optionCaption(question, option));
      row.addEventListener("click", () => pick(option));
      return row;
    });
    list.replaceChildren(...(rows.length ? rows : [element("div", { class: "muted" }, tr("No option matches."))]));
    // Fixed to the screen, so that no scrolling pane cuts it off.
    const { top, bottom, left } = box.getBoundingClientRect();
    const above = top > innerHeight / 2;
    list.style.inset = above ? `auto auto ${innerHeight - top + 4}px ${left}px` : `${bottom + 4}px auto auto ${left}px`;
    box.ariaExpanded = "true";
    highlight(0);
  }

  box.addEventListener("input", search);
  box.addEventListener("click", search);
  box.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return {
    element: element("div", { class: "option-search" }, box, list, chosen),
    single: !question.many,
    box,
    press({ key, typing }) {
      if (typing && key === "Enter" && matches.length) {
        pick(matches[current]);
      } else if (typing && (key === "Down" || key === "Up")) {
        if (matches.length) {
          highlight(current + (key === "Down" ? 1 : -1));
        } else {
          search();
        }
      }
      return typing && ["Enter", "Down", "Up"].includes(key);
    },
    show(shown) {
      const buttons = question.options
        .filter((option) => hasOption(shown, option))
        .map((option) =>
          optionButton(question, option, () => edit(question.many ? withPicked(question, shown, option) : null, false)),
        );
      for (const button of buttons) {
        button.ariaChecked = "true";
      }
      chosen.replaceChildren(...buttons);
    },
  };
}

/**
 * A slider that has no handle until it is answered, so that its starting place biases no one.
 * @param {Editing} editing
 * @returns {Editor}
 */
export function createSlider({ question, cell, name, value, edit }) {
  const points = /** @type {number[]} */ (question.values);
  const last = points.length - 1;
  const placeOf = (/** @type {number} */ point) => `${(100 * points.indexOf(point)) / last}%`;
  const handle = element("i", { class: "slider-handle" });
  const ticks = question.ticks.map(([point, caption]) => {
    const tick = element("span", { class: "slider-tick" }, element("bdi", {}, caption));
    tick.style.setProperty("--place", placeOf(point));
    return tick;
  });
  const range = { "aria-valuemin": points[0], "aria-valuemax": points[last] };
  const track = element(
    "div",
    { class: "slider-track", role: "slider", "aria-label": name, ...range },
    ...ticks,
    handle,
  );
  const number = element("output", {});

  /** @param {PointerEvent} event */
  function drag(event) {
    const { left, width } = track.getBoundingClientRect();
    const fromLeft = Math.min(Math.max((event.clientX - left) / width, 0), 1);
    const point = points[Math.round(last * (document.dir === "rtl" ? 1 - fromLeft : fromLeft))];
    if (track.hasPointerCapture(event.pointerId) && point !== value()) {
      edit(point, false);
    }
  }

  track.addEventListener("pointerdown", (event) => {
    track.setPointerCapture(event.pointerId);
    drag(event);
  });
  track.addEventListener("pointermove", drag);
  return {
    element: element("div", { class: "slider" }, track, number),
    hint: [tr("Type a number"), ...question.ticks.map((tick) => [...new Set(tick.map(String))].join(" "))].join(", "),
    single: true,
    codes: () => new Map(points.map((point) => [String(point), point])),
    stepped: (steps) => (typeof value() === "number" ? stepAlong(points, value(), steps) : points[points.length >> 1]),
    show(shown) {
      const isAnswered = typeof shown === "number";
      handle.hidden = !isAnswered;
      handle.style.insetInlineStart = isAnswered ? placeOf(shown) : "";
      track.ariaValueNow = isAnswered ? String(shown) : null;
      track.ariaValueText = answerInWords(question, cell, shown);
      const hints = [element("small", {}, tr("Not answered")), element("small", {}, tr("Type a number"))];
      number.replaceChildren(...(isAnswered ? [element("bdi", {}, String(shown))] : hints));
    },
  };
}
