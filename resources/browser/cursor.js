/** The cursor on a sheet's cells: where it goes, and how the focus follows it. */

import { wholeOf } from "./answers.js";

/** @import { ChecklistTable } from "./answers.js" */
/** @import { Place, SheetState } from "./sheet.js" */

/**
 * Mark a cell as the current one, or no longer. Tab reaches only the current cell and its buttons.
 * @param {Place} place
 * @param {boolean} isCurrent
 */
function setCurrent({ box }, isCurrent) {
  box.ariaCurrent = isCurrent ? "true" : null;
  for (const stop of [box, ...box.querySelectorAll("button")]) {
    stop.tabIndex = isCurrent ? 0 : -1;
  }
}

/**
 * @param {Place[]} places In the order that the cursor takes.
 * @param {ChecklistTable[] | undefined} tables
 * @param {SheetState} state
 * @param {(place: Place) => void} onMove
 */
export function createCursor(places, tables, state, onMove) {
  /** @param {Place} place */
  function pointAt(place) {
    if (place === state.at) {
      return;
    }
    if (state.at) {
      setCurrent(state.at, false);
    }
    setCurrent(place, true);
    state.at = place;
    state.typedCode = "";
    onMove(place);
  }

  /**
   * Put the cursor and the focus on a cell.
   * @param {Place} place
   * @param {boolean} enter Whether its text box takes the focus, if it has one.
   */
  function goTo(place, enter = true) {
    state.typedCode = "";
    pointAt(place);
    ((enter && !place.controls.disabled && place.editor.box) || place.box).focus({ preventScroll: true });
    place.box.scrollIntoView({ block: "nearest" });
  }

  /**
   * Return the cells that the cursor goes to by itself. An optional text box is not one, since it would swallow the
   * next keys. Nor is a part after a first failure, unless the rater has gone on past that.
   */
  function stops() {
    const pastFailure = state.at && !state.due.has(state.at.id) ? wholeOf(state.at.cell) : null;
    return places.filter(({ id, cell, question, editor }) => {
      const isReached = state.due.has(id) || (state.asked.has(id) && wholeOf(cell) === pastFailure);
      return isReached && (question.required || !editor.box);
    });
  }

  /**
   * Move on to the next question, or out of the text box after the last. Return whether there was a next one.
   * @param {Place} from
   */
  function advance(from) {
    const further = new Set(places.slice(places.indexOf(from) + 1));
    const next = stops().find((place) => further.has(place));
    goTo(next ?? from, Boolean(next));
    return Boolean(next);
  }

  /**
   * Move the cursor. The way back into a checklist leads to its failure, and not to the parts after that.
   * @param {Place} at
   * @param {number} steps
   */
  function move(at, steps) {
    const reachable = steps < 0 && state.due.has(at.id) ? state.due : state.asked;
    const row = places.filter((place) => place === at || reachable.has(place.id));
    goTo(row[row.indexOf(at) + steps] ?? at);
  }

  /**
   * Move to a slot's first open part, or else to the same question where that is asked of it.
   * @param {Place} at
   * @param {string} slot
   * @param {boolean} typing
   */
  function goToSlot(at, slot, typing) {
    const ofSlot = places.filter(({ id, cell }) => cell.slot === slot && state.asked.has(id));
    const sameQuestion = ofSlot.filter(({ question }) => question === at.question);
    const near = sameQuestion.length ? sameQuestion : ofSlot;
    const sharesParts =
      at.cell.slot === slot || tables?.some((list) => list.field && list.questions.includes(at.cell.question));
    const open = near.find(({ id, cell }) => cell.part && state.due.has(id) && !(id in state.values));
    const place = open ?? sameQuestion.find(({ cell }) => sharesParts && cell.part === at.cell.part) ?? near[0];
    if (place && (at.cell.slot || tables)) {
      goTo(place, typing);
    }
  }

  /**
   * Move to a part that was clicked on the stage, staying on the same checklist if several have it.
   * @param {string | null} field
   * @param {string | null} slot
   * @param {number} part
   */
  function goToPart(field, slot, part) {
    const onCard = tables?.filter((list) => list.field === field && (field || list.slot === slot)) ?? [];
    /** @type {(list: ChecklistTable, place: Place | null) => boolean} */
    const holds = (list, place) =>
      place !== null && list.questions.includes(place.cell.question) && list.slot === (place.cell.slot ?? null);
    const list = onCard.find((each) => holds(each, state.at)) ?? onCard[0];
    const there = places.filter((place) => place.cell.part === part && state.asked.has(place.id));
    const first = list && there.find((place) => holds(list, place));
    if (first && !(holds(list, state.at) && state.at?.cell.part === part)) {
      goTo(first, false);
    }
  }

  return { pointAt, goTo, stops, advance, move, goToSlot, goToPart };
}
