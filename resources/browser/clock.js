/** Active time: the seconds that a person spends on a task, less their idling. It mirrors `rater/clock.py`. */

const IDLE_AFTER = 60; // Seconds of a pause that still count, since reading leaves no trace.
const BREAK_SECONDS = 300;

/** A stopwatch that stops by itself when the person has done nothing for a while. */
export class ActiveClock {
  #seconds = 0;
  /** @type {number | null} */
  #last = null;

  /** Count on from some seconds, at the next touch. @param {number} seconds */
  reset(seconds) {
    this.#seconds = seconds;
    this.#last = null;
  }

  /** Note that the person did something. */
  touch() {
    this.#seconds = this.read();
    this.#last = performance.now();
  }

  /** Stop counting until the next touch. */
  pause() {
    this.reset(this.read());
  }

  read() {
    return this.#seconds + (this.#last === null ? 0 : Math.min((performance.now() - this.#last) / 1000, IDLE_AFTER));
  }
}

/** The active time since the last break. */
export class TimeSinceBreak {
  seconds = 0;
  #last = Date.now(); // The wall clock, which goes on during sleep.

  /**
   * Count a finished task's active time. A long enough pause since the last one counts as a break.
   * @param {number} seconds
   */
  add(seconds) {
    const idle = (Date.now() - this.#last) / 1000 - seconds;
    this.seconds = seconds + (idle >= BREAK_SECONDS ? 0 : this.seconds);
    this.#last = Date.now();
  }
}
