/** Lays out a task's fields and outputs in cards, and takes the keys that act on them. */

import { createAudio, createAutoplay } from "./audio.js";
import { element, visibleText } from "./dom.js";
import { createImage, enlargeOnClick } from "./image.js";
import { commandButton } from "./keys.js";
import { createMediaGroup } from "./media.js";
import { say } from "./notice.js";
import { allIn, richText, scrollPages } from "./rich-text.js";
import { createRun } from "./run.js";
import { createTextParts, markPartIn } from "./text-parts.js";
import { tr } from "./words.js";

/** @import { Press } from "./keys.js" */
/** @import { MediaGroup } from "./media.js" */
/** @import { RunView } from "./run.js" */

/**
 * @typedef {object} Card
 * @property {string | null} field
 * @property {string | null} slot
 * @property {string} title
 * @property {"text" | "code" | "marked" | "run" | "image" | "audio"} kind "marked" is a chat in which spans are marked.
 * @property {string} html Of a text or a run.
 * @property {string} media Of an image or a clip.
 * @property {string} [outline]
 * @property {number} [errors]
 * @property {boolean} [asked] Whether a question is asked for each of its parts.
 * @property {boolean} [passages] Whether citations refer to it.
 */

/**
 * @typedef {object} Cards
 * @property {Card[][]} rows The fields on top.
 * @property {Card[]} below The outputs, or where there are none, the images.
 * @property {Card[]} beside
 */

/**
 * @typedef {object} ShownCard
 * @property {Card} card
 * @property {HTMLElement} frame
 * @property {HTMLElement} header
 * @property {HTMLElement} body
 * @property {RunView} [run]
 * @property {ReturnType<typeof createImage>} [image]
 * @property {ReturnType<typeof createAudio>} [audio]
 */

/** @typedef {ReturnType<typeof createStage>} Stage */
/** @typedef {string | null} CardKey A field's name, or a slot's letter. */

const PAGE_SHARE = 0.8; // Of what is in view, that PgDown scrolls by.
const LONGEST_SPOKEN = 2000; // Characters of a card that are read out when its task appears.
/** These last from task to task, as in the window. */
const reading = { isRaw: false, isLinked: true };

/**
 * Make one card.
 * @param {Card} card
 * @param {MediaGroup} group
 * @param {(step: number) => void} onStep
 * @returns {ShownCard}
 */
function showCard(card, group, onStep) {
  const title = element("h2", { class: card.slot ? "slot-letter" : "card-title", dir: "auto" }, card.title);
  const header = element("header", {}, title);
  const body = element("div", { class: "card-body", tabindex: -1 });
  const frame = element("section", { class: `stage-card ${card.kind}-card`, "aria-label": card.title }, header, body);
  const image = card.kind === "image" ? createImage(card, group) : undefined;
  const audio = card.kind === "audio" ? createAudio(card, group) : undefined;
  const run = card.kind === "run" ? createRun(card, onStep) : undefined;
  body.append((image ?? audio ?? run)?.element ?? richText(card.html));
  header.append((image ?? audio)?.tools ?? run?.status ?? "");
  for (const screenshot of allIn(body, ".screenshot")) {
    screenshot.setAttribute("alt", tr("Screenshot"));
  }
  if (!image) {
    enlargeOnClick(body);
  }
  frame.classList.toggle("asked-card", Boolean(card.asked));
  return { card, frame, header, body, run, image, audio };
}

/**
 * Return a card for a screen reader to say: a short text in full, and for any other, where to find it.
 * @param {ShownCard} shown
 */
function cardInWords({ card, body, audio }) {
  if (audio) {
    return card.title;
  }
  const isShortText = !body.querySelector("img, svg, .run") && String(body.textContent).length <= LONGEST_SPOKEN;
  return isShortText ? `${card.title}: ${visibleText(body)}` : tr("Read {name} in browse mode.", { name: card.title });
}

/**
 * Scroll texts together, each by the same share of its length.
 * @param {HTMLElement[]} bodies
 */
function linkScrolling(bodies) {
  /** @type {Map<HTMLElement, number>} Where this function put each, so that it does not answer its own scrolling. */
  const placed = new Map();
  const range = (/** @type {HTMLElement} */ body) => body.scrollHeight - body.clientHeight;
  for (const body of bodies) {
    body.addEventListener("scroll", () => {
      const isEcho = placed.get(body) === body.scrollTop;
      placed.delete(body);
      for (const other of reading.isLinked && !isEcho ? bodies.filter((one) => one !== body) : []) {
        other.scrollTop = (range(other) * body.scrollTop) / (range(body) || 1);
        placed.set(other, other.scrollTop);
      }
    });
  }
}

/**
 * Make the stage of a task.
 * @param {object} given
 * @param {Cards} given.cards
 * @param {{ must_listen: boolean }} given.options
 * @param {(field: CardKey, slot: CardKey, part: number) => void} given.onPartClick
 */
export function createStage({ cards, options, onPartClick }) {
  const group = createMediaGroup();
  /** @type {ShownCard[]} */
  const shown = [];

  /** @type {(name: string, some: Card[]) => HTMLElement | null} */
  function cardGroup(name, some) {
    const made = some.map((card) => showCard(card, group, (step) => report(card, step)));
    shown.push(...made);
    const attributes = { class: name, "data-count": some.length, "data-kind": some[0]?.kind };
    return some.length ? element("div", attributes, ...made.map((one) => one.frame)) : null;
  }

  const beside = cardGroup("stage-beside", cards.beside);
  const rows = cards.rows.map((row) => cardGroup("stage-row", row));
  const main = element("div", { class: "stage-main" }, ...rows, cardGroup("stage-below", cards.below));
  const root = element("div", { class: "stage" }, element("div", { class: "stage-cards" }, beside, main));
  const slots = shown.filter((one) => one.card.slot);
  const runs = shown.filter((one) => one.run);
  const texts = shown.filter((one) => one.card.html !== undefined && !one.run);
  const passages = shown.find((one) => one.card.passages);
  const parts = createTextParts(root, passages?.body);
  const autoplay = createAutoplay(group);
  let focusedRun = runs.find((one) => one.card.slot) ?? runs.at(0);
  /** @type {ShownCard | undefined} The slot that was last turned to. */
  let active;
  /** @type {ShownCard | undefined} The run whose step is being judged. */
  let judged;

  /** @type {(field: CardKey, slot: CardKey) => ShownCard | undefined} */
  const find = (field, slot) => shown.find(({ card }) => (field ? card.field === field : slot && card.slot === slot));

  /** @type {(card: Card, part: number) => void} */
  function report(card, part) {
    if (card.asked) {
      onPartClick(card.field, card.slot, part);
    }
  }

  /** @param {ShownCard | undefined} one */
  function activate(one) {
    focusedRun = one?.run ? one : focusedRun;
    active = one?.card.slot ? one : undefined;
    active ??= root.classList.contains("one-slot") ? slots[0] : undefined;
    for (const other of shown) {
      other.frame.classList.toggle("active-card", slots.length > 1 && other === active);
      other.frame.classList.toggle("focused-run", other === focusedRun);
    }
  }

  /** @param {number} pages Down through the fields and then the outputs, or back up. */
  function scroll(pages) {
    const run = focusedRun?.run;
    if (run?.view.scrollTop && run.scroll(pages)) {
      return;
    }
    const outputs = texts.filter((one) => one.card.slot && (reading.isLinked || !active || one === active));
    const longest = outputs.toSorted((first, second) => second.body.scrollHeight - first.body.scrollHeight).slice(0, 1);
    const order = [...texts.filter((one) => one.card.field), ...longest];
    const moved = (pages > 0 ? order : order.reverse()).some((one) => scrollPages(one.body, pages));
    if (!moved && !run?.scroll(pages)) {
      scrollPages(main, pages);
    }
  }

  /** @type {Record<string, () => void>} */
  const commands = { scroll_down: () => scroll(PAGE_SHARE), scroll_up: () => scroll(-PAGE_SHARE) };
  const tools = element("div", { class: "card-tools" });

  /** @type {(command: string, caption: string, action: () => void, place?: HTMLElement) => HTMLButtonElement} */
  function offer(command, caption, action, place = tools) {
    const button = commandButton(command, caption, action);
    button.className = "quiet";
    button.dataset.tool = command;
    commands[command] = action;
    place.append(button);
    return button;
  }

  function offerRunCommands() {
    const onRun = (/** @type {string} */ command, /** @type {string} */ caption) =>
      offer(command, caption, () => focusedRun?.run?.commands[command]());
    if (root.querySelector(".screenshot")) {
      offer("zoom_in", tr("Screenshot"), () => focusedRun?.run?.nearestScreenshot()?.click());
    }
    onRun("previous_step", tr("Previous"));
    onRun("next_step", tr("Next step"));
    onRun("next_error", tr("Next error")).disabled = !root.querySelector("[data-trouble]");
    onRun("fold_step", tr("Fold or unfold the step"));
    offer("fold_all", tr("Fold or unfold all"), () => {
      const folded = !focusedRun?.run?.isAnyFolded();
      for (const { run } of runs) {
        run?.foldAll(folded); // All of them, so that those that are compared look alike.
      }
    });
  }

  function revealCurrent() {
    parts.refresh();
    judged?.run?.returnToStep();
  }

  function offerRawText() {
    const button = offer("source", tr("Raw text"), () => {
      reading.isRaw = !reading.isRaw;
      showRaw();
      revealCurrent();
    });
    function showRaw() {
      root.classList.toggle("shows-raw", reading.isRaw);
      button.ariaPressed = String(reading.isRaw);
    }
    showRaw();
  }

  if (runs.length) {
    offerRunCommands();
  }
  // Also where no text differs from its source, so that the controls stay where they are from task to task.
  if (runs.length || texts.length) {
    offerRawText();
  }
  if (passages && root.querySelector("[data-cites]")) {
    const place = passages.header.appendChild(element("div", { class: "card-tools" }));
    offer("next_citation", tr("Next citation"), parts.followNext, place);
  }
  if (slots.length > 1 && !slots[0].audio) {
    commands.link = () => (reading.isLinked = !reading.isLinked);
    commands.flicker = () => {
      const next = active && root.classList.contains("one-slot") ? slots.indexOf(active) + 1 : 0;
      root.classList.add("one-slot");
      activate(slots[next % slots.length]);
      say(tr("One output shows at a time. Esc shows them side by side again."));
    };
  }
  // Runs side by side lack room for the buttons, which then go above them.
  const lastField = texts.findLast((one) => cards.rows.flat().includes(one.card));
  const host = (runs.length > 1 && lastField) || focusedRun || texts.find((one) => one.card.slot) || lastField;
  (host ?? texts[0])?.header.append(tools);
  main.append(autoplay?.element ?? "");
  linkScrolling(texts.filter((one) => one.card.slot).map((one) => one.body));
  activate(undefined);
  requestAnimationFrame(revealCurrent); // Nothing can scroll until the stage is in the page.

  for (const one of runs) {
    for (const name of ["pointerdown", "wheel"]) {
      one.body.addEventListener(name, () => activate(one), { passive: true });
    }
  }
  for (const { card, body } of texts) {
    body.addEventListener("click", ({ target }) => {
      // A drag selects text to copy, or marks it.
      if (target instanceof Element && getSelection()?.isCollapsed && !body.matches(".marking")) {
        const part = target.closest("[data-part]")?.getAttribute("data-part");
        const citation = target.closest("[data-cites]");
        if (part) {
          report(card, Number(part));
        }
        if (citation instanceof HTMLElement) {
          parts.follow(citation);
        }
      }
    });
  }

  return {
    element: root,
    inWords: () => shown.map(cardInWords),
    /** @param {Press} press */
    press(press) {
      const slot = find(null, press.slot);
      const command = commands[press.command ?? ""];
      if (slot) {
        activate(slot);
        slot.frame.scrollIntoView({ block: "nearest" });
        slot.audio?.play();
      } else if (press.key === "Esc" && !press.typing && root.classList.contains("one-slot")) {
        root.classList.remove("one-slot");
        say("");
      } else if (command) {
        command();
      } else {
        return Boolean(shown.some((one) => (one.image ?? one.audio)?.press(press)) || autoplay?.press(press));
      }
      return true;
    },
    /** @type {(field: CardKey, slot: CardKey) => HTMLElement} */
    body: (field, slot) => find(field, slot)?.body ?? element("div"),
    /** @param {CardKey} slot The one that the current question is about. */
    turnTo(slot) {
      activate(find(null, slot) ?? (root.classList.contains("one-slot") ? active : undefined));
    },
    /** @type {(field: CardKey, slot: CardKey, part: number | null) => void} */
    showPart(field, slot, part) {
      const one = find(field, slot);
      judged = part && one?.run ? one : undefined;
      if (one && part) {
        activate(find(null, slot) ?? one);
        one.run?.showStep(part);
      }
      if (one && !one.run) {
        parts.show(one.body, part);
      }
    },
    /** @type {(field: CardKey, slot: CardKey, part: number, sign: string, words: string) => void} */
    markPart(field, slot, part, sign, words) {
      const one = find(field, slot);
      if (one) {
        markPartIn(one.body, part, sign, words);
      }
    },
    /** Bring the step that is being judged back into view, and return whether it was out of it. */
    returnToStep: () => judged?.run?.returnToStep() ?? false,
    /**
     * Return what to tell a rater who must still hear a field's clip, or that of a slot, or with no slot any clip.
     * @param {CardKey} slot
     */
    unheard(slot) {
      const needed = shown.filter(({ card }) => options.must_listen && (!slot || !card.slot || card.slot === slot));
      return needed.map((one) => one.audio?.unheard()).find(Boolean) ?? "";
    },
    close() {
      for (const one of shown) {
        (one.image ?? one.audio)?.close();
      }
    },
  };
}
