/** The page's words in the rater's language. Python finds each literal text in a call of these functions. */

import { element, readBlock } from "./dom.js";

/**
 * @typedef {object} Language
 * @property {string} code
 * @property {string} name In the language itself.
 * @property {boolean} right_to_left
 * @property {boolean} by_model
 * @property {Record<string, string>} texts By their English.
 * @property {Record<string, Record<string, number[]>>} plurals The numbers below 200 that take each form.
 */

/** @typedef {string | number | Record<string, string | number>} Filling */

/** @type {Language[]} */
export const LANGUAGES = readBlock("languages") ?? [];
let spokenLanguage = LANGUAGES[0];
const liveRegion = element("div", { class: "unseen", "aria-live": "polite" });
document.body.append(liveRegion);

/** Return the language that the page is in at present. */
export function spoken() {
  return spokenLanguage;
}

/**
 * Switch to the first of some locales that has a translation, or else to English.
 * @param {readonly string[]} locales
 */
export function speak(locales) {
  const codes = locales.flatMap((locale) => [locale.replace("-", "_"), locale.split("-")[0]]);
  const found = codes.map((code) => LANGUAGES.find((language) => language.code === code));
  spokenLanguage = found.find(Boolean) ?? LANGUAGES[0];
  document.documentElement.lang = spokenLanguage.code.replace("_", "-");
  document.documentElement.dir = spokenLanguage.right_to_left ? "rtl" : "ltr";
}

/**
 * Fill a text's places. In a right-to-left language, each value keeps its own direction.
 * @param {string} text
 * @param {Filling[]} values
 */
function fillPlaces(text, values) {
  const byPlace = Object.assign({}, values, ...values.filter((value) => typeof value === "object"));
  return text.replace(/\{(\w+)\}/g, (place, name) => {
    const value = byPlace[name] ?? place;
    const written =
      typeof value === "number" ? value.toLocaleString(`${document.documentElement.lang}-u-nu-latn`) : value;
    return spokenLanguage?.right_to_left ? `\u2068${written}\u2069` : written;
  });
}

/**
 * Translate a text. Places such as `{0}` take the values in order, and named ones take them from an object.
 * @param {string} english
 * @param {...Filling} values
 */
export function tr(english, ...values) {
  const texts = spokenLanguage?.texts ?? {};
  return fillPlaces(Object.hasOwn(texts, english) ? texts[english] : english, values);
}

/**
 * Translate a text in the plural form for a number. `{n}` stands for the number.
 * @param {string} one
 * @param {string} many
 * @param {number} n
 * @param {Record<string, string | number>} values
 */
export function trn(one, many, n, values = {}) {
  const alike = n < 100 ? n : 100 + (n % 100);
  const form = Object.entries(spokenLanguage?.plurals[one] ?? {}).find(([, numbers]) => numbers.includes(alike));
  return fillPlaces(form?.[0] ?? (n === 1 ? one : many), [{ n, ...values }]);
}

/**
 * Mark a text for the catalogs, where it is translated later or comes from Python.
 * @param {string} english
 */
export function trNoop(english) {
  return english;
}

/**
 * Return a length of time in seconds, minutes or hours, whichever reads best.
 * @param {number} seconds
 */
export function durationInWords(seconds) {
  if (seconds < 90) {
    return tr("{n} s", { n: Math.round(seconds) });
  }
  if (seconds < 5400) {
    return tr("{n} min", { n: Math.round(seconds / 60) });
  }
  return tr("{n} h", { n: Math.round(seconds / 360) / 10 });
}

/**
 * Have a screen reader say something, once it has finished what it is saying.
 * @param {string} text
 */
export function announce(text) {
  liveRegion.replaceChildren(element("p", {}, text));
}
