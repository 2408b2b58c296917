/** Turns the page's blocks of bytes into sources for images and clips. */

/**
 * @typedef {object} MediaCard
 * @property {string} media The name of its block.
 * @property {string} title
 * @property {string | null} slot
 */

/**
 * @typedef {object} GroupedClip
 * @property {HTMLAudioElement} sound
 * @property {string | null} slot
 * @property {Record<string, () => void>} commands
 * @property {() => void} play
 * @property {() => void} refresh
 */

/**
 * What the images and clips of one task share.
 * @typedef {object} MediaGroup
 * @property {(() => void)[]} images Each draws one image.
 * @property {((step: number) => void)[]} pageTurners One for each image that has pages.
 * @property {number} zoom Relative to the fit, so that it means the same for each image.
 * @property {[number, number]} centre As shares of an image's width and height.
 * @property {GroupedClip[]} clips
 * @property {number} current The clip that the keys act on.
 */

const MOST_KEPT_URLS = 200;
/** @type {Map<string, string>} By block, the longest unused first. */
const mediaUrls = new Map();

/** @returns {MediaGroup} */
export function createMediaGroup() {
  return { images: [], pageTurners: [], zoom: 1, centre: [0.5, 0.5], clips: [], current: 0 };
}

/**
 * Return an address for a block's bytes.
 * @param {string} name
 */
export function mediaUrl(name) {
  let url = mediaUrls.get(name);
  if (!url) {
    const block = document.getElementById(name);
    const letters = atob(block?.textContent ?? "");
    const bytes = new Uint8Array(letters.length);
    for (let index = 0; index < letters.length; index++) {
      bytes[index] = letters.charCodeAt(index);
    }
    url = URL.createObjectURL(new Blob([bytes], { type: block?.dataset.type }));
  }
  mediaUrls.delete(name);
  mediaUrls.set(name, url);
  return url;
}

/** Free the media that have been out of use for longest, except those that are still on screen. */
export function freeOldMedia() {
  for (const [name, url] of [...mediaUrls].slice(0, -MOST_KEPT_URLS)) {
    if (!document.querySelector(`[src="${url}"]`)) {
      URL.revokeObjectURL(url);
      mediaUrls.delete(name);
    }
  }
}

/**
 * Give the images and clips in rendered HTML their sources.
 * @param {ParentNode} root
 */
export function showMediaIn(root) {
  for (const medium of root.querySelectorAll("img[data-media], audio[data-media]")) {
    medium.setAttribute("src", mediaUrl(medium.getAttribute("data-media") ?? ""));
  }
}
