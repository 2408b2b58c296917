/** The buttons that choose a span's label and attributes. */

import { element, keyButton } from "./dom.js";
import { keyOf } from "./keys.js";
import { tr } from "./words.js";

/** @import { MarkKind, MarkRules } from "./span-values.js" */

/**
 * Make the box in which one of many labels is searched for. Enter takes the first that fits.
 * @param {MarkRules} rules
 * @param {(label: string | null) => void} done
 */
function labelSearch(rules, done) {
  const labels = rules.kinds[0].options.filter((option) => !option.retired);
  const id = `labels-${crypto.randomUUID()}`;
  const placeholder = tr("Press {key} to search {n} labels", { key: keyOf("find_label", false), n: labels.length });
  const box = element("input", { type: "search", list: id, placeholder, "aria-label": tr("Find a label") });
  const list = element("datalist", { id }, ...labels.map(({ caption }) => element("option", { value: caption })));

  /** @param {boolean} isWanted */
  function finish(isWanted) {
    const typed = box.value.trim().toLowerCase();
    const fitting = labels.filter(({ caption }) => typed && caption.toLowerCase().includes(typed));
    const label = fitting.find(({ caption }) => caption.toLowerCase() === typed) ?? fitting[0];
    if (label || !isWanted) {
      box.value = "";
      done(isWanted ? label.value : null);
    }
  }

  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" || event.key === "Escape") {
      event.preventDefault();
      event.stopPropagation();
      finish(event.key === "Enter");
    }
  });
  box.addEventListener("input", (event) => {
    if (!(event instanceof InputEvent) || event.inputType === "insertReplacementText") {
      finish(true); // It was chosen from the list.
    }
  });
  return { box, list };
}

/**
 * Make a button for each label and attribute, and one for "Nothing to mark".
 * @param {MarkRules} rules
 * @param {object} actions
 * @param {(key: string, value: string, byButton?: boolean) => void} actions.choose
 * @param {() => void} actions.nothing
 * @param {() => void} actions.leaveSearch
 */
export function createKindButtons(rules, { choose, nothing, leaveSearch }) {
  const row = element("div", { class: "span-kinds" });
  const search = rules.searched
    ? labelSearch(rules, (label) => {
        leaveSearch();
        if (label !== null) {
          choose("label", label);
        }
      })
    : null;
  row.append(...(search ? [search.box, search.list] : []));
  const entries = rules.kinds.flatMap(({ key, title, options }) => {
    const name = key === "label" ? tr("Label") : title;
    const group = element("div", { role: "group", "aria-label": name });
    group.append(key === "label" ? "" : element("span", { class: "muted" }, name));
    row.append(group);
    return options
      .filter((option) => !option.retired)
      .map(({ value, caption, code, color }) => {
        const button = keyButton(caption, code, () => choose(key, value, true));
        button.classList.toggle("swatched", Boolean(color));
        button.style.setProperty("--label", color);
        group.append(button);
        return { key, value, code, button, onKey: () => choose(key, value) };
      });
  });
  const nothingButton = keyButton(tr("Nothing to mark"), rules.nothing, nothing);
  row.append(nothingButton);
  let typed = "";

  return {
    element: row,
    searchBox: search?.box,
    /** @param {MarkKind | null} kind Tick a label and its attributes, or with null "Nothing to mark". */
    show(kind) {
      for (const { key, value, code, button } of entries) {
        button.ariaPressed = String(kind?.[key] === value);
        button.hidden = !code && kind?.[key] !== value;
      }
      nothingButton.ariaPressed = String(!kind);
    },
    /** @param {string | null} digit Take a key of a code, which has two where there are many. Any other ends it. */
    type(digit) {
      const buttons = [...entries, { code: rules.nothing, onKey: nothing }];
      const code = digit ? typed + digit : "";
      const meant = buttons.find((entry) => code && entry.code === code);
      typed = !meant && buttons.some((entry) => entry.code.startsWith(code)) ? code : "";
      meant?.onKey();
    },
  };
}
