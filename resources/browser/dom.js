/** Builds elements, and reads the data that Python put into the page. */

/**
 * Make an element. A string among the children is always text, never HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null>} attributes Those that are null or false are left out.
 * @param {...(Node | string | null)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== false) {
      made.setAttribute(name, value === true ? "" : String(value));
    }
  }
  made.append(...children.filter((child) => child !== null));
  return made;
}

/**
 * Make an element from HTML that Python rendered. This is the only place where a string is read as HTML.
 * @param {string} html
 * @returns {HTMLElement}
 */
export function rendered(html) {
  const made = element("div", { class: "rendered" });
  made.innerHTML = html;
  return made;
}

/**
 * Make a button with its key printed on it.
 * @param {string} caption
 * @param {string} key
 * @param {() => void} action
 */
export function keyButton(caption, key, action) {
  const cap = key ? element("kbd", { "aria-hidden": "true" }, key) : null;
  const made = element("button", { type: "button" }, cap, element("span", { dir: "auto" }, caption));
  made.addEventListener("click", action);
  return made;
}

/**
 * Return an element's text as it shows.
 * @param {HTMLElement} shown
 */
export function visibleText(shown) {
  // biome-ignore lint/performance/useDomNodeTextContent: textContent has hidden views, and runs paragraphs together.
  return shown.innerText;
}

/** Tell whether the rater points with a finger. */
export function isTouchScreen() {
  return matchMedia("(pointer: coarse)").matches;
}

/**
 * Parse one of the page's blocks of JSON.
 * @param {string} name
 * @returns {any}
 */
export function readBlock(name) {
  return JSON.parse(document.getElementById(name)?.textContent ?? "null");
}
