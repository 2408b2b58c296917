/** Shows an image with zoom and pan. The images of one task move together. */

import { element } from "./dom.js";
import { commandButton, pressOf } from "./keys.js";
import { createMediaGroup, freeOldMedia, mediaUrl } from "./media.js";
import { tr } from "./words.js";

/** @import { Press } from "./keys.js" */
/** @import { MediaCard, MediaGroup } from "./media.js" */

const MAX_IMAGE_SCALE = 64;
const FIT_UP_TO = 4; // A small image is enlarged, but not into a wall of pixels.
const PAN_PIXELS = 80;

/**
 * Call back with each drag and pinch on an element.
 * @param {HTMLElement} view
 * @param {(across: number, down: number) => void} pan
 * @param {(factor: number, around: { clientX: number, clientY: number }) => void} zoom
 */
function followPointers(view, pan, zoom) {
  /** @type {Map<number, PointerEvent>} */
  const held = new Map();
  view.addEventListener("pointerdown", (event) => {
    view.setPointerCapture(event.pointerId);
    held.set(event.pointerId, event);
  });
  view.addEventListener("lostpointercapture", (event) => held.delete(event.pointerId));
  view.addEventListener("pointermove", (event) => {
    const before = held.get(event.pointerId);
    const other = [...held.values()].find((pointer) => pointer !== before);
    if (!before) {
      return;
    }
    held.set(event.pointerId, event);
    if (other) {
      const distance = (/** @type {PointerEvent} */ from) => Math.hypot(from.x - other.x, from.y - other.y) || 1;
      zoom(distance(event) / distance(before), other);
    } else {
      pan(before.x - event.x, before.y - event.y);
    }
  });
}

/**
 * Make an image's viewer, and the `tools` for its card's header.
 * @param {MediaCard} card
 * @param {MediaGroup} group
 */
export function createImage(card, group) {
  const pages = [card.media];
  while (document.getElementById(`${card.media}-${pages.length}`)) {
    pages.push(`${card.media}-${pages.length}`);
  }
  let page = 0;
  const picture = element("img", { alt: card.title, draggable: "false", src: mediaUrl(card.media) });
  const view = element("div", { class: "image-view" }, picture);
  const status = element("span", { class: "media-status" });
  const fit = () =>
    Math.min(view.clientWidth / picture.naturalWidth, view.clientHeight / picture.naturalHeight, FIT_UP_TO);
  const oneToOne = () => 1 / devicePixelRatio / fit();
  const sizes = () => [picture.naturalWidth, picture.naturalHeight].map((length) => length * fit() * group.zoom);
  const isShown = () => picture.naturalWidth > 0 && fit() > 0;

  /** Return the group's centre, as nearly as this image's edges allow. */
  function centre() {
    const room = [view.clientWidth, view.clientHeight];
    return sizes().map((length, axis) => {
      const margin = Math.min(room[axis] / length, 1) / 2;
      return Math.min(Math.max(group.centre[axis], margin), 1 - margin);
    });
  }

  function draw() {
    if (!isShown()) {
      return;
    }
    const [width, height] = sizes();
    const [x, y] = centre();
    const onPixel = (/** @type {number} */ place) => `${Math.round(place * devicePixelRatio) / devicePixelRatio}px`;
    const magnified = group.zoom / oneToOne();
    Object.assign(picture.style, {
      width: `${width}px`,
      height: `${height}px`,
      left: onPixel(view.clientWidth / 2 - x * width),
      top: onPixel(view.clientHeight / 2 - y * height),
      imageRendering: magnified > FIT_UP_TO ? "pixelated" : "auto",
      visibility: "visible",
    });
    const frame = pages.length > 1 ? `${tr("Frame {at} of {all}", { at: page + 1, all: pages.length })} · ` : "";
    status.textContent = `${frame}${Math.round(100 * magnified)}%`;
  }

  /**
   * Zoom by a factor while a point of the view stays where it is, and then move by some pixels.
   * @param {number} factor
   * @param {number[]} fixed From the middle of the view.
   * @param {number[]} moved
   */
  function look(factor, fixed, moved) {
    if (!isShown()) {
      return;
    }
    const point = centre().map((share, axis) => share + fixed[axis] / sizes()[axis]);
    group.zoom = Math.min(Math.max(group.zoom * factor, Math.min(1, oneToOne())), MAX_IMAGE_SCALE / fit());
    const [x, y] = point.map((share, axis) => share + (moved[axis] - fixed[axis]) / sizes()[axis]);
    group.centre = [x, y];
    for (const drawImage of group.images) {
      drawImage();
    }
  }

  const pan = (/** @type {number} */ across, /** @type {number} */ down) => look(1, [0, 0], [across, down]);
  const zoom = (/** @type {number} */ factor) => look(factor, [0, 0], [0, 0]);

  /** @type {(factor: number, around: { clientX: number, clientY: number }) => void} */
  function zoomAround(factor, { clientX, clientY }) {
    const box = view.getBoundingClientRect();
    look(factor, [clientX - box.x - box.width / 2, clientY - box.y - box.height / 2], [0, 0]);
  }

  /** @param {number} step */
  function turnPage(step) {
    page = (page + step + pages.length) % pages.length;
    picture.src = mediaUrl(pages[page]);
  }

  /** @type {Record<string, () => void>} */
  const commands = {
    zoom_in: () => zoom(1.25),
    zoom_out: () => zoom(0.8),
    fit: () => zoom(Math.abs(group.zoom - 1) < 1e-6 ? oneToOne() : 1 / group.zoom),
    pan_left: () => pan(-PAN_PIXELS, 0),
    pan_right: () => pan(PAN_PIXELS, 0),
    pan_up: () => pan(0, -PAN_PIXELS),
    pan_down: () => pan(0, PAN_PIXELS),
  };
  const tools = element("div", { class: "media-tools" }, status);

  /** @type {(command: string, caption: string, name: string, action: () => void) => void} */
  function addTool(command, caption, name, action) {
    const button = commandButton(command, caption, action);
    Object.assign(button, { className: "quiet", ariaLabel: name });
    tools.append(button);
  }

  if (pages.length > 1) {
    group.pageTurners.push(turnPage);
    commands.earlier = () => group.pageTurners.forEach((turn) => void turn(-1));
    commands.later = () => group.pageTurners.forEach((turn) => void turn(1));
    addTool("later", tr("Step"), tr("Step"), commands.later);
  }
  if (group.images.push(draw) === 1) {
    addTool("zoom_in", "+", tr("Zoom in"), commands.zoom_in);
    addTool("zoom_out", "−", tr("Zoom out"), commands.zoom_out);
    addTool("fit", tr("1:1"), tr("Fit, or 1:1"), commands.fit);
  }
  followPointers(view, pan, zoomAround);
  view.addEventListener("dblclick", commands.fit);
  view.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomAround(1.25 ** (-event.deltaY / 100), event);
  });
  picture.addEventListener("load", draw);
  picture.addEventListener("error", () => {
    const words = tr("This image cannot be shown. Flag it as a bad item, or skip it.");
    view.replaceChildren(element("p", { class: "media-problem", role: "alert" }, words));
  });
  const resizes = new ResizeObserver(draw);
  resizes.observe(view);

  return {
    element: view,
    tools,
    /** @param {Press} press */
    press({ command }) {
      const action = command && isShown() ? commands[command] : null;
      action?.();
      return Boolean(action);
    },
    close() {
      resizes.disconnect();
      freeOldMedia();
    },
  };
}

/**
 * Show an image over the page, where it can be zoomed. Esc closes it.
 * @param {string} media
 */
function enlargeImage(media) {
  const image = createImage({ media, title: tr("Image"), slot: null }, createMediaGroup());
  const dialog = element("dialog", { class: "enlarged", "aria-label": tr("Image") }, image.tools, image.element);
  const close = element("button", { type: "button", class: "quiet", autofocus: true }, tr("Close"));
  image.tools.append(close);
  close.addEventListener("click", () => dialog.close());
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation(); // No key answers a question that the image hides.
    image.press(pressOf(event));
  });
  dialog.addEventListener("close", () => {
    image.close();
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * Let a click enlarge the images in rendered HTML.
 * @param {HTMLElement} root
 */
export function enlargeOnClick(root) {
  root.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLImageElement && target.dataset.media) {
      enlargeImage(target.dataset.media);
    }
  });
}
