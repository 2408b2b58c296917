/** Takes one rater through their tasks, and the screens before, between and after them. */

import { element } from "./dom.js";
import { Keyboard } from "./keyboard.js";
import { isTyping, refreshKeyCaps, setSlots } from "./keys.js";
import { say } from "./notice.js";
import { successorName } from "./other-pages.js";
import { guidelinePane, historyPane, openKeySheet } from "./panes.js";
import { loadReturn, ReturnError, saveReturn } from "./return-file.js";
import { breakScreen, consentScreen, endingScreen, intakeScreen, openingScreen, replacedScreen } from "./screens.js";
import { Session } from "./session.js";
import { StoreError } from "./store.js";
import { STUDY } from "./study.js";
import { coverScreen, taskScreen } from "./task-screen.js";
import { createTopBar } from "./top-bar.js";
import { announce, speak, tr } from "./words.js";

/** @import { Press } from "./keys.js" */
/** @import { Pane } from "./panes.js" */
/** @import { Draft } from "./store.js" */
/** @import { Work } from "./work.js" */

/**
 * @typedef {object} Screen
 * @property {string} name
 * @property {HTMLElement} element
 * @property {Record<string, () => unknown>} commands
 * @property {(press: Press) => boolean} [press] Offered each key before the commands.
 * @property {() => void} [focus]
 * @property {() => void} [close]
 * @property {() => unknown} [wake] Called when the rater comes back to the tab.
 * @property {() => boolean} [autoAdvance] Whether that is on, where it is offered.
 */

const ROOM_FOR_A_PANE = "(min-width: 1000px)";

/** Say why a step failed. @param {unknown} error */
function sayFailure(error) {
  if (error instanceof ReturnError) {
    say(error.message, "bad");
  } else if (error instanceof StoreError) {
    const words = tr(
      "The browser could not store this ({0}). Try again, or press “Send my work” and load that file in another browser.",
      error.message,
    );
    say(words, "bad");
  } else {
    say(tr("Something went wrong ({0}). Press “Send my work”, and tell the study’s lead.", String(error)), "bad");
    reportError(error);
  }
}

export class App {
  /** @type {Screen} */
  screen = { name: "", element: element("div"), commands: {} };
  /** @type {Pane | null} */
  pane = null;
  isDraftLost = false;
  completionCode = "";
  #isReading = true;
  #isCorrectingIntake = false;
  /** @type {string | undefined} The id of the task whose cover is lifted. */
  #revealed;
  /** @type {Map<string, string | boolean>} */
  #choices;
  #main = element("main");
  #body = element("div", { class: "page-body" }, this.#main);
  #chooser = element("input", { id: "return-chooser", type: "file", hidden: true });
  #root;
  #bar;
  #keyboard;

  /**
   * @param {HTMLElement} root
   * @param {Work} work
   */
  constructor(root, work) {
    this.work = work;
    this.session = new Session(work);
    this.#choices = new Map(work.store.tables.choices);
    speak([String(this.choice("language") ?? ""), ...navigator.languages]);
    this.#root = root;
    this.#bar = createTopBar(this);
    this.#keyboard = new Keyboard(root, (press) => this.#take(press));
    root.replaceChildren(this.#bar.element, this.#body);
    document.body.append(this.#chooser);
    this.#listen();
  }

  #listen() {
    for (const kind of ["keydown", "pointerdown", "pointermove", "wheel", "input", "focusin", "timeupdate"]) {
      const touch = () =>
        this.#isRating && (kind === "timeupdate" || document.hasFocus()) && this.session.clock.touch();
      document.addEventListener(kind, touch, { capture: true, passive: true });
    }
    window.addEventListener("blur", () => this.session.clock.pause());
    window.addEventListener("focus", () => this.screen.wake?.());
    window.addEventListener("beforeunload", (event) => this.work.unreturned.size && event.preventDefault());
    window.addEventListener(
      "dragover",
      (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
    );
    window.addEventListener("drop", (event) => {
      if (event.dataTransfer?.files.length) {
        event.preventDefault();
        this.#load(event.dataTransfer.files[0]);
      }
    });
    this.#chooser.addEventListener("change", () => {
      const [file] = this.#chooser.files ?? [];
      this.#chooser.value = "";
      this.#load(file);
    });
  }

  get #isRating() {
    return this.screen.name === "task" || this.screen.name === "cover";
  }

  /**
   * Run a step during which input waits. If it fails, the screen stays, and a notice says why.
   * @param {() => Promise<unknown>} step
   */
  #attempt(step) {
    if (!this.#keyboard.isBusy) {
      const failed = (/** @type {unknown} */ error) => {
        sayFailure(error);
        return false;
      };
      this.#keyboard.holdDuring(
        step()
          .then(() => true)
          .catch(failed),
      );
    }
  }

  /**
   * Store a step, and then show where it led.
   * @param {() => Promise<unknown>} step
   */
  move(step) {
    this.#attempt(async () => {
      await step();
      await this.#arrive();
    });
  }

  async #arrive() {
    if (STUDY.code_letters && !this.session.current) {
      this.completionCode = await this.work.completionCode(STUDY.code_letters);
    }
    this.isDraftLost = false;
    this.show();
  }

  /** Go to the first task to do: at the start, on a new day, or after work was loaded. */
  restart() {
    this.move(async () => {
      this.session = new Session(this.work);
    });
  }

  #dueScreen() {
    const { session, work } = this;
    const { care } = STUDY;
    const { current } = session;
    const successor = successorName(work.store);
    setSlots("");
    if (successor) {
      return replacedScreen(this, successor);
    }
    if (work.needsConsent) {
      return consentScreen(this);
    }
    if (work.needsIntake || this.#isCorrectingIntake) {
      return intakeScreen(this, () => {
        this.#isCorrectingIntake = false;
      });
    }
    if (!current) {
      return endingScreen(this);
    }
    if (this.#isReading) {
      return openingScreen(this, () => {
        this.#isReading = false;
        this.show();
      });
    }
    if (care.break_minutes > 0 && session.stretch.seconds >= care.break_minutes * 60 && !session.isLocked) {
      return breakScreen(this);
    }
    setSlots(current.task.slots);
    if (this.#revealed !== current.task.id) {
      this.#revealed = undefined;
    }
    return care.warning && !this.#revealed ? coverScreen(this) : taskScreen(this, current);
  }

  /** Bring the whole page up to date with the session. */
  show() {
    const { session } = this;
    this.screen.close?.();
    say("");
    announce("");
    this.screen = this.#dueScreen();
    this.#root.dataset.screen = this.screen.name;
    this.#main.replaceChildren(this.screen.element);
    this.#isRating ? session.clock.touch() : session.clock.pause();
    this.#isReading &&= this.screen.name !== "ending";
    this.#showPane(false);
    this.#focus();
  }

  #focus() {
    this.screen.focus ? this.screen.focus() : this.screen.element.querySelector("h1")?.focus();
    refreshKeyCaps();
  }

  get #wantsGuideline() {
    return Boolean(this.choice("guideline") ?? matchMedia(ROOM_FOR_A_PANE).matches);
  }

  /** @param {boolean} history Whether to list the earlier tasks, in place of the guideline. */
  #showPane(history) {
    const guideline = !history && this.#isRating && Boolean(STUDY.guideline.html) && this.#wantsGuideline;
    if (!(guideline && this.pane?.name === "guideline")) {
      const hadFocus = this.pane?.element.contains(document.activeElement);
      this.pane?.element.remove();
      this.pane = (history && historyPane(this)) || (guideline && guidelinePane()) || null;
      this.#body.append(this.pane?.element ?? "");
      if (history) {
        (this.pane?.element.querySelector("button") ?? this.pane?.element)?.focus();
      } else if (hadFocus) {
        this.#focus();
      }
    }
    this.#bar.update();
  }

  /** Return the commands of every screen from which a rater can reach their tasks. */
  commandsAmongTasks() {
    const { session } = this;
    const toggleGuideline = () => {
      this.choose("guideline", this.pane?.name !== "guideline");
      this.#showPane(false);
    };
    return {
      back: () => this.move(() => session.back()),
      history: () => this.#showPane(this.pane?.name !== "history"),
      ...(session.judgment && { forward: () => this.move(() => session.forward()) }),
      ...(session.current && STUDY.guideline.html && { guideline: toggleGuideline }),
    };
  }

  /**
   * Return what a command does at present, if anything.
   * @param {string} command
   */
  commandFor(command) {
    return { ...this.screen.commands, keys: () => openKeySheet(this), return: () => this.#save() }[command];
  }

  /** @param {string} command */
  run(command) {
    const action = this.commandFor(command);
    action?.();
    return Boolean(action);
  }

  /** @param {Press} press */
  #take(press) {
    const dialog = document.querySelector("dialog.key-sheet[open]");
    if (dialog instanceof HTMLDialogElement) {
      if (press.command === "keys") {
        dialog.close();
      }
      return press.command === "return" ? this.run("return") : press.command === "keys";
    }
    if (this.pane?.press?.(press) || this.screen.press?.(press) || this.run(press.command ?? "")) {
      return true;
    }
    if (press.key === "Esc" && isTyping()) {
      this.#main.querySelector("h1")?.focus();
    }
    return false;
  }

  /**
   * Change the draft. Keys need not wait for that to be stored.
   * @param {Partial<Draft>} changes
   */
  async edit(changes) {
    try {
      await this.session.edit(changes);
      this.isDraftLost = false;
    } catch (error) {
      this.isDraftLost = true;
      sayFailure(error);
    }
    this.#bar.update();
  }

  /** @param {boolean} covered */
  setCovered(covered) {
    this.#revealed = covered ? undefined : this.session.current?.task.id;
    this.show();
  }

  correctIntake() {
    this.#isCorrectingIntake = true;
    this.show();
  }

  /** @param {string} name */
  choice(name) {
    return this.#choices.get(name);
  }

  /**
   * Note a choice, such as the language. It holds for this tab even if it cannot be stored.
   * @param {string} name
   * @param {string | boolean} value
   */
  choose(name, value) {
    this.#choices.set(name, value);
    this.work.store.commit([["choices", name, value]]).catch(sayFailure);
    this.#bar.update();
  }

  /** @param {string} code */
  chooseLanguage(code) {
    speak([code]);
    this.choose("language", code);
    this.#bar = createTopBar(this);
    this.pane?.element.remove();
    this.pane = null;
    this.#root.replaceChildren(this.#bar.element, this.#body);
    this.show();
  }

  chooseReturn() {
    this.#chooser.click();
  }

  #save() {
    this.#attempt(async () => {
      const name = await saveReturn(this.work);
      const saved = tr("Your work is in your downloads, as {0}. Send that file back.", name);
      const others = this.session.pagesApart.join(", ");
      if (others) {
        say(`${saved} ${tr("If you worked in {0}, also send the newest file that you saved there.", others)}`);
      } else {
        say(saved, "good");
      }
      this.#bar.update();
    });
  }

  /** @param {File | undefined} file */
  #load(file) {
    if (file) {
      this.#attempt(async () => {
        await loadReturn(this.work, file);
        this.#isReading = true;
        this.session = new Session(this.work);
        await this.#arrive();
        say(tr("Your work from {0} is loaded.", file.name), "good");
      });
    }
  }
}
