/** Routes key presses, and holds them back while something is being stored. */

import { isTyping, KEY_TABLE, pressOf, refreshKeyCaps } from "./keys.js";

/** @import { Press } from "./keys.js" */

const COMPOSING_KEY_CODE = 229; // Safari reports the key that ends a composition in no other way.

/**
 * Do what the browser would have done with a key in a text box.
 * @param {KeyboardEvent} event
 */
function typeHeldKey(event) {
  const editing = { Backspace: "delete", Delete: "forwardDelete", Enter: "insertLineBreak" }[event.key];
  const isShortcut = (event.ctrlKey && !event.altKey) || event.metaKey;
  if (isTyping() && !isShortcut && (editing || [...event.key].length === 1)) {
    document.execCommand(editing ?? "insertText", false, event.key);
  }
}

export class Keyboard {
  /** @type {KeyboardEvent[] | null} The keys that wait, or null while none need to. */
  #held = null;
  /** @type {EventTarget | null} */
  #reachedByTab = null;
  #isTabbing = false;
  #root;
  #take;

  /**
   * @param {HTMLElement} root It says when it is busy.
   * @param {(press: Press) => boolean} take Returns whether it used the press.
   */
  constructor(root, take) {
    this.#root = root;
    this.#take = take;
    document.addEventListener("keydown", (event) => this.#keyDown(event));
    document.addEventListener("focusin", (event) => {
      this.#reachedByTab = this.#isTabbing ? event.target : null;
      this.#isTabbing = false;
      refreshKeyCaps();
    });
    document.addEventListener("focusout", () => queueMicrotask(refreshKeyCaps));
    for (const kind of ["click", "pointerdown", "beforeinput"]) {
      root.addEventListener(kind, (event) => this.#blockWhileBusy(event), true);
    }
  }

  get isBusy() {
    return this.#held !== null;
  }

  /**
   * Hold input back until a step is over. Keys then go to the new screen, or nowhere if the step failed.
   * @param {Promise<boolean>} step Resolves to whether it succeeded.
   */
  async holdDuring(step) {
    /** @type {KeyboardEvent[]} */
    const held = [];
    this.#held = held;
    this.#root.setAttribute("aria-busy", "true");
    const succeeded = await step;
    this.#held = null;
    this.#root.removeAttribute("aria-busy");
    for (const event of succeeded ? held : []) {
      this.#replay(event);
    }
  }

  /** @param {KeyboardEvent} event */
  #replay(event) {
    if (this.#held) {
      this.#held.push(event);
    } else if (!this.#route(event)) {
      typeHeldKey(event);
    }
  }

  /** @param {Event} event */
  #blockWhileBusy(event) {
    if (this.#held) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    this.#isTabbing = false;
    const isModifier = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"].includes(event.key);
    if (
      !event.key ||
      isModifier ||
      event.isComposing ||
      event.keyCode === COMPOSING_KEY_CODE ||
      event.defaultPrevented
    ) {
      return;
    }
    if (this.#held) {
      this.#held.push(event);
      event.preventDefault();
    } else if (this.#route(event)) {
      event.preventDefault();
    } else {
      this.#isTabbing = event.key === "Tab";
    }
  }

  /**
   * Offer a key to the page, and return whether the browser must leave it alone.
   * @param {KeyboardEvent} event
   */
  #route(event) {
    const press = pressOf(event);
    const focus = document.activeElement;
    const pressesButton =
      focus === this.#reachedByTab && focus?.matches("button, summary") && /^(Enter|Space)$/.test(press.key);
    const choosesInList = focus?.matches("select") && /^(Up|Down|Space)$/.test(press.key);
    if (pressesButton || choosesInList) {
      return event.repeat;
    }
    const isOurs = Boolean(press.command || press.digit || press.slot);
    const repeats = event.key.startsWith("Arrow") || KEY_TABLE.repeating.includes(press.command ?? "");
    if (event.repeat && !repeats) {
      return isOurs;
    }
    // Left to the browser, Alt+← would leave the page, Ctrl+J would go to the address bar, and / or ' would search.
    const isShortcut = isOurs && (press.typing || event.ctrlKey || event.metaKey);
    const opensQuickFind = !press.typing && /^[/']$/.test(event.key);
    return this.#take(press) || isShortcut || opensQuickFind;
  }
}
