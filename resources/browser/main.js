/** Starts the page. */

import { App } from "./app.js";
import { element } from "./dom.js";
import { notePageOpened } from "./other-pages.js";
import { paragraphOf, screenCard } from "./screen-parts.js";
import { Store } from "./store.js";
import { IS_WHOLE, STUDY } from "./study.js";
import { speak, tr } from "./words.js";
import { Work } from "./work.js";

const pageRoot = element("div", { id: "app", "aria-busy": "true" });

/**
 * Show why the page cannot be used at present.
 * @param {string} name
 * @param {string} title
 * @param {string} words
 */
function showObstacle(name, title, words) {
  pageRoot.dataset.screen = name;
  pageRoot.replaceChildren(element("main", { role: "alert" }, screenCard(title, paragraphOf(words))));
  pageRoot.removeAttribute("aria-busy");
}

async function startPage() {
  document.body.append(pageRoot);
  speak(navigator.languages);
  if (!IS_WHOLE) {
    showObstacle("damaged", tr("This file is incomplete"), tr("Download it again, or ask for another copy."));
  } else if (!(crypto.subtle && navigator.locks && "toWellFormed" in String.prototype)) {
    const cure = tr("Save the file, and open it in a current Chrome, Edge or Firefox.");
    showObstacle("unsupported", tr("This page cannot run here"), cure);
  } else {
    const store = new Store();
    await store.open(`${STUDY.study} ${STUDY.rater}`, () => {
      // The other tab may have a page that this one replaces.
      const cure = STUDY.is_later
        ? tr("Close that tab to go on here. No work is lost.")
        : tr("Go on there, or close that tab to go on here. No work is lost.");
      showObstacle("waiting", tr("This study is open in another tab"), cure);
    });
    await notePageOpened(store).catch(() => null); // The page works without it.
    new App(pageRoot, new Work(store)).restart();
  }
}

startPage();
