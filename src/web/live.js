// @ts-check
// Keeps a page current: waits for the server to report a change, then swaps the parts marked `data-live`.
"use strict";

const token = new URLSearchParams(location.search).get("token") ?? "";

/** @type {(milliseconds: number) => Promise<void>} */
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * A form that someone has begun to fill stays, and with it the revision that they were reading.
 * @param {Element} part
 */
function isInUse(part) {
  const fields = /** @type {NodeListOf<HTMLInputElement>} */ (part.querySelectorAll("textarea, select, input[type=number]"));
  return [...fields].some((field) => field.value !== "");
}

async function refresh() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.isEqualNode(part) || isInUse(part)) continue;
    const focused = part.contains(document.activeElement) ? document.activeElement?.getAttribute("href") : null;
    part.replaceWith(fresh);
    [...fresh.querySelectorAll("a")].find((link) => focused && link.getAttribute("href") === focused)?.focus();
  }
}

async function follow() {
  let version = document.body.dataset.version;
  for (;;) {
    // A browser allows few connections to one server, so hidden tabs hold none.
    while (document.hidden) await pause(500);
    let reached = true;
    try {
      const response = await fetch(`/changes?token=${token}&since=${version}`);
      reached = response.ok;
      const latest = await response.text();
      if (reached && latest !== version) await refresh();
      if (reached) version = latest;
    } catch {
      reached = false;
    }
    document.getElementById("offline")?.toggleAttribute("hidden", reached);
    if (!reached) await pause(3000);
  }
}

document.addEventListener("click", (event) => {
  const line = event.target instanceof HTMLElement ? event.target.dataset.line : undefined;
  const field = /** @type {HTMLInputElement | null} */ (document.querySelector("#verdict [name=line]"));
  if (!line || !field) return;
  event.preventDefault();
  field.value = line;
  field.form?.querySelector("textarea")?.focus();
});

follow();
