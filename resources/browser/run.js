/** An agent's run: its outline, its current step, and the commands that move through it and fold it. */

import { element } from "./dom.js";
import { allIn, revealAll, richText, scrollPages } from "./rich-text.js";
import { announce, tr, trn } from "./words.js";

/** @typedef {ReturnType<typeof createRun>} RunView */

/**
 * Make the viewer of a run. `onChoose` gets each step that the rater turns to.
 * @param {{ title: string, html: string, outline?: string, errors?: number }} card
 * @param {(step: number) => void} onChoose
 */
export function createRun(card, onChoose) {
  const view = element("div", { class: "run-turns", tabindex: -1 }, richText(card.html));
  const outlineName = tr("Steps of {name}", { name: card.title });
  const outline = element("nav", { class: "run-outline", "aria-label": outlineName }, richText(card.outline ?? ""));
  const status = element("span", { class: "card-status" });
  const turns = allIn(view, ".turn");
  const steps = turns.filter((turn) => turn.dataset.step);
  const entries = allIn(outline, "li");
  let step = 0;
  let lastError = -1; // The index of the turn that "Next error" has just shown.
  let isRaterScrolling = false;

  /** @param {number} number */
  function setStep(number) {
    steps[step - 1]?.classList.remove("current-step");
    entries[step - 1]?.removeAttribute("aria-current");
    step = Math.min(Math.max(number, 1), steps.length);
    lastError = -1;
    steps[step - 1]?.classList.add("current-step");
    entries[step - 1]?.setAttribute("aria-current", "step");
    const place = step ? tr("Step {at} of {all}", { at: step, all: steps.length }) : "";
    const errors = card.errors ? trn("{n} error", "{n} errors", card.errors) : "";
    status.textContent = [place, errors].filter(Boolean).join(" · ");
    if (outline.isConnected) {
      revealAll(entries.slice(step - 1, step));
    }
  }

  /** @param {number} number */
  function choose(number) {
    setStep(number);
    if (step) {
      onChoose(step);
    }
  }

  /** Return the current step with the turns that led to it, and with any that follow the last step. */
  function currentTurns() {
    const start = turns.indexOf(steps[step - 2]) + 1;
    return turns.slice(start, step < steps.length ? turns.indexOf(steps[step - 1]) + 1 : turns.length);
  }

  /** @param {HTMLElement | undefined} turn */
  function scrollToTurn(turn) {
    isRaterScrolling = false;
    if (turn) {
      view.scrollTop += turn.getBoundingClientRect().top - view.getBoundingClientRect().top;
    }
  }

  /** @param {HTMLElement} turn */
  function isInView(turn) {
    const box = turn.getBoundingClientRect();
    const room = view.getBoundingClientRect();
    return box.bottom > room.top + 8 && box.top < room.bottom - 24;
  }

  /** Scroll to the current step. The turns that led to it show too if they leave it half of the room. */
  function revealStep() {
    scrollToTurn(currentTurns()[0]);
    const below = (steps[step - 1]?.getBoundingClientRect().top ?? 0) - view.getBoundingClientRect().top;
    if (below > view.clientHeight / 2) {
      scrollToTurn(steps[step - 1]);
    }
  }

  /** @param {number} number */
  function goTo(number) {
    choose(number);
    revealStep();
    announce(`${status.textContent}: ${entries[step - 1]?.querySelector("bdi")?.textContent ?? ""}`);
  }

  function nextError() {
    const start = lastError < 0 ? turns.indexOf(currentTurns()[0]) : lastError + 1;
    const troubles = turns.filter((turn) => turn.hasAttribute("data-trouble"));
    const trouble = troubles.find((turn) => turns.indexOf(turn) >= start) ?? troubles[0];
    if (trouble) {
      const index = turns.indexOf(trouble);
      goTo(Number(turns.slice(index).find((turn) => turn.dataset.step)?.dataset.step ?? steps.length));
      trouble.toggleAttribute("open", true);
      scrollToTurn(trouble);
      revealAll(allIn(trouble, ".failed").slice(0, 2));
      lastError = index;
    }
  }

  /** @type {(some: HTMLElement[], selector: string) => HTMLElement[]} */
  const foldsIn = (some, selector) =>
    some.flatMap((turn) => [turn, ...allIn(turn, "details")]).filter((fold) => fold.matches(selector));

  /** Unfold the current step, then the turns that led to it, and then fold them again. */
  function foldStep() {
    const own = steps.slice(step - 1, step);
    const around = currentTurns();
    const choices = [foldsIn(own, ":not([open])"), foldsIn(around, ":not([open])"), foldsIn(around, "[data-folded]")];
    const folds = choices.find((choice) => choice.length) ?? own;
    for (const fold of folds) {
      fold.toggleAttribute("open");
    }
    scrollToTurn(around.find((turn) => turn.contains(folds[0])));
  }

  /** @param {boolean} folded With true, each step that has a call becomes one line. */
  function foldAll(folded) {
    const wasAtStart = view.scrollTop === 0;
    for (const fold of allIn(view, "details")) {
      fold.toggleAttribute("open", !(folded && fold.matches("[data-folded], [data-calls]")));
    }
    scrollToTurn(wasAtStart ? undefined : steps[step - 1]);
  }

  const root = element("div", { class: "run" }, steps.length ? outline : null, view);
  root.addEventListener("click", ({ target }) => {
    const clicked = target instanceof Element ? target.closest(".run-outline li, [data-step]") : null;
    if (clicked?.matches("li")) {
      goTo(Number(clicked.getAttribute("data-part")));
    } else if (clicked && getSelection()?.isCollapsed) {
      choose(Number(clicked.getAttribute("data-step")));
    }
  });
  view.addEventListener("mousedown", (event) => {
    if (event.target instanceof Element && event.target.closest("summary")) {
      event.preventDefault(); // With the focus, a heading would take the Enter that submits.
    }
  });
  for (const name of ["wheel", "pointerdown"]) {
    view.addEventListener(name, () => (isRaterScrolling = true), { passive: true });
  }
  view.addEventListener("scroll", () => {
    const isLost = isRaterScrolling && step && !isInView(steps[step - 1]);
    const inView = isLost ? steps.flatMap((turn, index) => (isInView(turn) ? [index + 1] : [])) : [];
    if (inView.length) {
      choose(inView[0] > step ? inView[0] : Math.max(...inView));
    }
  });
  setStep(1);

  return {
    element: root,
    status,
    view,
    foldAll,
    isAnyFolded: () => view.querySelector("details:not([open])") !== null,
    /** @type {Record<string, () => void>} */
    commands: {
      next_step: () => goTo(step + 1),
      previous_step: () => goTo(step - 1),
      next_error: nextError,
      fold_step: foldStep,
    },
    /** @param {number} pages */
    scroll(pages) {
      isRaterScrolling = true;
      return scrollPages(view, pages);
    },
    /** @param {number} number The step that is being judged. If the rater has just turned to it, nothing moves. */
    showStep(number) {
      if (number !== step) {
        setStep(number);
        revealStep();
      }
    },
    /** Bring the current step back into view, and return whether it was out of it. */
    returnToStep() {
      const isLost = step > 0 && !isInView(steps[step - 1]);
      if (isLost) {
        revealStep();
      }
      return isLost;
    },
    /** Return a screenshot that is in view, or else the next from the current step on, or else the last. */
    nearestScreenshot() {
      const all = allIn(view, ".screenshot");
      const later = turns.slice(turns.indexOf(currentTurns()[0])).flatMap((turn) => allIn(turn, ".screenshot"));
      return all.find((image) => image.closest(".turn[open]") && isInView(image)) ?? later[0] ?? all.at(-1);
    },
  };
}
