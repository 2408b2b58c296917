/** Plays a task's clips one at a time, and knows which have been heard. */

import { element } from "./dom.js";
import { commandButton, keyOf } from "./keys.js";
import { freeOldMedia, mediaUrl } from "./media.js";
import { announce, tr } from "./words.js";

/** @import { Press } from "./keys.js" */
/** @import { MediaCard, MediaGroup } from "./media.js" */

const HEARD_FROM = 0.95; // The share of a clip that must have been played.
const SEEK_SECONDS = 2;
let isAutoplayOn = false;

/**
 * Return a time as minutes and seconds, such as "1:05.3".
 * @param {number} seconds
 */
function clipClock(seconds) {
  const tenths = Math.round(10 * seconds) || 0;
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/**
 * Make a clip's player, and the `tools` for its card's header.
 * @param {MediaCard} card
 * @param {MediaGroup} group
 */
export function createAudio(card, group) {
  const sound = element("audio", { preload: "auto", src: mediaUrl(card.media) });
  /** @type {Record<string, () => void>} */
  const commands = {
    play: () => button.click(),
    replay() {
      choose();
      seek(0);
      play();
    },
    earlier: () => seek(sound.currentTime - SEEK_SECONDS),
    later: () => seek(sound.currentTime + SEEK_SECONDS),
  };
  const index = group.clips.push({ sound, slot: card.slot, commands, play, refresh }) - 1;
  const isCurrent = () => group.current === index;
  const button = commandButton("play", "", () => (isCurrent() && !sound.paused ? sound.pause() : play()));
  button.ariaDescription = card.title;
  const bar = element("input", { type: "range", min: 0, step: "any", value: 0, "aria-label": card.title });
  const status = element("span", { class: "media-status" });
  const problem = element("p", { class: "media-problem", role: "alert", hidden: true });
  const cannotPlay = tr("This clip cannot be played. Check the sound device, or flag it as a bad item.");
  /** @type {[number, number][]} Stretches that were really played. The browser's own list can include seeks. */
  const played = [];
  let playedUpTo = 0;

  function isHeard() {
    let seconds = 0;
    let reached = 0;
    for (const [start, end] of played.toSorted((first, second) => first[0] - second[0])) {
      seconds += Math.max(end - Math.max(start, reached), 0);
      reached = Math.max(reached, end);
    }
    return !sound.error && seconds >= HEARD_FROM * sound.duration;
  }

  /** Count what has been played since the last call. */
  function countPlayed() {
    const last = played.at(-1);
    if (!sound.seeking && sound.currentTime > playedUpTo && sound.played.length) {
      if (last?.[1] === playedUpTo) {
        last[1] = sound.currentTime;
      } else {
        played.push([playedUpTo, sound.currentTime]);
      }
    }
    playedUpTo = sound.currentTime;
  }

  /** @param {number} seconds */
  function seek(seconds) {
    countPlayed();
    sound.currentTime = Math.min(Math.max(seconds, 0), sound.duration || Number.POSITIVE_INFINITY);
    playedUpTo = sound.currentTime;
  }

  /** Return the command whose key plays this clip. */
  function playCommand() {
    return isCurrent() ? "play" : (card.slot ?? "flicker");
  }

  function refresh() {
    const [cap, caption] = button.children;
    const words = sound.paused ? tr("Play") : tr("Pause");
    const isNext = index === (group.current + 1) % group.clips.length;
    const command = isCurrent() || card.slot || isNext ? playCommand() : "";
    cap.setAttribute("data-command", command);
    cap.textContent = keyOf(command);
    caption.textContent = words;
    const clock = `${clipClock(sound.currentTime)} / ${clipClock(sound.duration)}`;
    Object.assign(bar, { max: sound.duration || 0, value: sound.currentTime, ariaValueText: clock });
    status.replaceChildren(element("span", { dir: "ltr" }, clock), isHeard() ? ` · ${tr("✓ Heard")}` : "");
    problem.hidden = !sound.error;
    problem.textContent = sound.error ? cannotPlay : "";
  }

  /** Make this the clip that the keys act on, and stop the others. */
  function choose() {
    group.current = index;
    for (const clip of group.clips) {
      if (clip.sound !== sound) {
        clip.sound.pause();
      }
      clip.refresh();
    }
  }

  /** Play. As in the window, a switch from another clip keeps the position, unless that clip had ended. */
  function play() {
    const before = group.clips[group.current].sound;
    if (sound.error) {
      played.length = 0;
      sound.load(); // A sound device may have been connected since.
    }
    const position = before.ended || before.currentTime >= sound.duration ? 0 : before.currentTime;
    if (position !== sound.currentTime) {
      seek(position);
    }
    choose();
    sound.play().catch(refresh);
  }

  const tools = element("div", { class: "media-tools" }, status);
  if (index === 0) {
    for (const [command, caption] of Object.entries({ replay: tr("Replay"), earlier: tr("−2 s"), later: tr("+2 s") })) {
      const tool = commandButton(command, caption, () => group.clips[group.current].commands[command]());
      tool.className = "quiet";
      tools.append(tool);
    }
  }
  bar.addEventListener("input", () => {
    seek(bar.valueAsNumber);
    choose();
  });
  sound.addEventListener("seeking", () => {
    playedUpTo = sound.currentTime; // Also for a seek by the system's media keys.
  });
  sound.addEventListener("ended", () => isHeard() && announce(tr("✓ Heard")));
  for (const name of ["timeupdate", "durationchange", "play", "pause", "error"]) {
    sound.addEventListener(name, () => {
      countPlayed();
      refresh();
    });
  }
  refresh();

  return {
    element: element("div", { class: "clip" }, button, bar, sound, problem),
    tools,
    play,
    /** Return what to tell a rater who has not heard the clip, or "" if they have. */
    unheard() {
      countPlayed();
      if (isHeard()) {
        return "";
      }
      if (sound.error) {
        return cannotPlay;
      }
      return sound.paused
        ? tr("Listen to the end before you answer. Press {keys} to play.", { keys: keyOf(playCommand()) })
        : tr("The clip is still playing. Listen to the end before you answer.");
    },
    /** @param {Press} press */
    press({ command }) {
      const next = group.clips[(index + 1) % group.clips.length];
      const action = command === "flicker" && next.sound !== sound ? next.play : commands[command ?? ""];
      if (!isCurrent() || !action) {
        return false;
      }
      action();
      return true;
    },
    close() {
      sound.pause();
      sound.removeAttribute("src");
      sound.load();
      freeOldMedia();
    },
  };
}

/**
 * Make the switch that plays each task's first clip, and play that clip if it is on.
 * Where many clips are compared, none is the one to start with, and there is no switch.
 * @param {MediaGroup} group
 */
export function createAutoplay(group) {
  if (!group.clips.length || group.clips.filter((clip) => clip.slot).length > 2) {
    return null;
  }
  const button = commandButton("autoplay", tr("Autoplay"), () => {
    isAutoplayOn = !isAutoplayOn;
    button.ariaPressed = String(isAutoplayOn);
  });
  Object.assign(button, { className: "quiet autoplay", ariaPressed: String(isAutoplayOn) });
  if (isAutoplayOn) {
    group.clips[0].play();
  }
  return {
    element: button,
    /** @param {Press} press */
    press({ command }) {
      if (command === "autoplay") {
        button.click();
      }
      return command === "autoplay";
    },
  };
}
