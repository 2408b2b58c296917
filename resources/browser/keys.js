/** Names a key press on any keyboard layout, and maps the names to the window's commands. */

import { element, keyButton, readBlock } from "./dom.js";
import { spoken, tr } from "./words.js";

/**
 * @typedef {object} Press
 * @property {string} key Its name, such as "Shift+A", "Esc" or "Up".
 * @property {string | null} command
 * @property {string | null} digit One of 0 to 9, ".", "-" and "=".
 * @property {string | null} slot
 * @property {boolean} typing Whether a text box has the focus. What types in it has no command, digit or slot.
 * @property {KeyboardEvent} event
 */

/**
 * @typedef {object} KeyTable
 * @property {Record<string, Record<string, string>>} by_slots Each command's key, by the letters of the slots on screen.
 * @property {string[]} repeating The commands that repeat while their key is held.
 * @property {Record<"mac" | "other", { modifier: string, stand_ins: Record<string, string> }>} typing
 * @property {Record<"mac" | "other", Record<string, string>>} printed What is printed for each named key.
 * @property {{ title: string, commands: [string, string][] }[]} groups The sheet of keys: each command and its title.
 */

/** @type {KeyTable} */
export const KEY_TABLE = readBlock("keys");
const KEYBOARD = /Mac|iPhone|iPad/.test(navigator.platform) ? "mac" : "other";
/** @type {Record<string, string>} */
const KEY_NAMES = {
  " ": "Space",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDown",
  ",": ".",
  "٫": ".",
  "؟": "?",
  "+": "=",
};
/** @type {Record<string, string>} Signs that many layouts hide behind AltGr, or lack. */
const HIDDEN_SIGNS = { BracketLeft: "[", BracketRight: "]", Slash: "/", Minus: "-", Equal: "=" };
/** @type {Record<string, string>} Signs whose place has a letter on Arabic, Cyrillic and other layouts. */
const REPLACED_SIGNS = { Semicolon: ";", Comma: ".", Period: "." };
let slotsOnScreen = "";

/**
 * Reserve the letters of the slots that are on screen.
 * @param {string} letters
 */
export function setSlots(letters) {
  slotsOnScreen = letters;
}

/** Tell whether a text box has the focus. */
export function isTyping() {
  const boxes = "textarea, input:not([type=range], [type=checkbox], [type=radio], [type=file], [type=button])";
  return Boolean(document.activeElement?.matches(`:is(${boxes}):not([readonly])`));
}

/**
 * Return the name of a key without its modifiers. Digits go by their place, since AZERTY hides them behind Shift.
 * So do letters outside the Latin alphabet.
 * @param {KeyboardEvent} event
 */
function bareKeyName({ key, code, shiftKey, ctrlKey, altKey, metaKey }) {
  const sign = shiftKey || ctrlKey || altKey || metaKey || "-?".includes(key) ? "" : HIDDEN_SIGNS[code];
  const digit = /^Digit(\d)$/.exec(code)?.[1] ?? (/^[٠-٩۰-۹]$/.test(key) ? String(key.charCodeAt(0) % 16) : "");
  const isLatin = key !== "Dead" && /^[ -~]+$/.test(key);
  const byPlace = isLatin || key === "٫" ? "" : (/^Key(\w)$/.exec(code)?.[1] ?? REPLACED_SIGNS[code]);
  return (
    digit || sign || byPlace || KEY_NAMES[key] || (key.length === 1 ? key.toUpperCase() : key.replace("Arrow", ""))
  );
}

/**
 * Return the name of a key press, such as "Ctrl+Z". As in the window, Ctrl is ⌘ on macOS, and Meta is Control.
 * @param {KeyboardEvent} event
 */
function keyName(event) {
  const name = bareKeyName(event);
  const [ctrl, meta] = KEYBOARD === "mac" ? [event.metaKey, event.ctrlKey] : [event.ctrlKey, event.metaKey];
  // Shift is part of how a digit or a sign is typed, and no modifier there.
  const shift = event.shiftKey && /^[A-Z]/.test(name);
  return [meta && "Meta", ctrl && "Ctrl", event.altKey && "Alt", shift && "Shift", name].filter(Boolean).join("+");
}

/**
 * Swap Left and Right in a mirrored page, where scales run the other way.
 * @param {string} key
 */
function keyAsSeen(key) {
  return (spoken().right_to_left && { Left: "Right", Right: "Left" }[key]) || key;
}

/**
 * Tell whether a text box has no use for a key, so that it works there as it does anywhere.
 * @param {string} key
 */
function passesTextBox(key) {
  return /^(Esc|Alt\+(Up|Down)|(Shift\+)?F\d+|Ctrl\+[^ACVXYZ])$/.test(key);
}

/**
 * Return what to press in a text box in place of a key, or "" if nothing stands in for it.
 * @param {string} key
 */
function keyWhileTyping(key) {
  const { modifier, stand_ins } = KEY_TABLE.typing[KEYBOARD];
  if (/^(Shift\+)?[^\d.=-]$/.test(key)) {
    return stand_ins[key] ?? modifier + key;
  }
  return stand_ins[key] ?? (passesTextBox(key) ? key : "");
}

/**
 * Work out what a key press means where the focus is now.
 * @param {KeyboardEvent} event
 * @returns {Press}
 */
export function pressOf(event) {
  const key = keyName(event);
  const typing = isTyping();
  // The keys for typing work outside a text box too, except for arrows, which adjust marks.
  const mayStandIn = typing || !event.key.startsWith("Arrow");
  const isPressed = (/** @type {string} */ plain) =>
    (!typing && keyAsSeen(plain) === key) || (mayStandIn && keyWhileTyping(plain) === key);
  const keys = KEY_TABLE.by_slots[slotsOnScreen];
  return {
    key,
    command: Object.keys(keys).find((command) => isPressed(keys[command])) ?? null,
    digit: !typing && /^[\d.=-]$/.test(key) ? key : null,
    slot: [...slotsOnScreen].find(isPressed) ?? null,
    typing,
    event,
  };
}

/**
 * Return a key as it is printed on the rater's keyboard.
 * @param {string} key
 */
function printedKey(key) {
  const printed = KEY_TABLE.printed[KEYBOARD];
  return key.replace(/\w{2,}/g, (part) => tr(printed[part] ?? part));
}

/**
 * Return the key to print for a command, or for a slot's letter, where the focus is now.
 * @param {string} command
 * @param {boolean} typing
 */
export function keyOf(command, typing = isTyping()) {
  const key = KEY_TABLE.by_slots[slotsOnScreen][command] ?? (command.length === 1 ? command : "");
  // Letters also go to a text box whose answer is due, while it lacks the focus.
  const types = typing || (/^(Shift\+)?.$/.test(key) && document.querySelector(".awaits-typing"));
  return printedKey((types && keyWhileTyping(key)) || keyAsSeen(key));
}

/**
 * Make a command's key cap, which follows the focus into and out of text boxes.
 * @param {string} command
 */
function commandCap(command) {
  return element("kbd", { "aria-hidden": "true", "data-command": command }, keyOf(command));
}

/**
 * Make a command's button, with a key cap that follows the focus.
 * @param {string} command
 * @param {string} caption
 * @param {() => void} action
 */
export function commandButton(command, caption, action) {
  const made = keyButton(caption, "", action);
  made.prepend(commandCap(command));
  return made;
}

/** Print on each command's cap the key that works now. */
export function refreshKeyCaps() {
  for (const cap of document.querySelectorAll("kbd[data-command]")) {
    const key = keyOf(cap.getAttribute("data-command") ?? "");
    if (cap.textContent !== key) {
      cap.textContent = key;
    }
  }
}
