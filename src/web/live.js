// @ts-check
// Keeps a page current: waits for the server to report a change, then updates the parts marked `data-live`.
import { keepingPlace, morph } from "./morph.js";
import { handOver, keepingText, wouldLoseText } from "./typing.js";

const token = new URLSearchParams(location.search).get("token") ?? "";
const state = document.body.dataset;
const RETRY_MILLISECONDS = 300;
const SLOW_MILLISECONDS = 3000;

/** @type {(milliseconds: number) => Promise<void>} Ends early when the tab is shown or hidden. */
const pause = (milliseconds) =>
  new Promise((resolve) => {
    const end = () => {
      document.removeEventListener("visibilitychange", end);
      resolve();
    };
    document.addEventListener("visibilitychange", end);
    setTimeout(end, milliseconds);
  });

/** @type {(address: string, signal?: AbortSignal) => Promise<string>} */
async function read(address, signal) {
  const response = await fetch(address, { signal });
  // Any other failure is a page that says what is wrong.
  if (response.status === 403) throw new Error("another server has this port");
  return response.text();
}

/** Gives whether the page is now current. */
async function refresh() {
  await handOver();
  const address = state.address ? `${state.address}&visit=${state.visit}` : location.href;
  const page = new DOMParser().parseFromString(await read(address), "text/html");
  const next = page.body.dataset;
  if (next.address === "none") return true;
  if (wouldLoseText(page)) return false;
  const change = () => {
    for (const part of document.querySelectorAll("[data-live]")) morph(part, page.getElementById(part.id) ?? part);
  };
  keepingPlace(() => keepingText(page, change));
  document.title = page.title;
  Object.assign(state, { prefix: next.prefix, address: next.address });
  return true;
}

async function refreshTitle() {
  const response = await fetch(`/waiting?token=${token}`);
  if (!response.ok) return;
  const prefix = await response.text();
  document.title = prefix + document.title.slice(state.prefix?.length);
  state.prefix = prefix;
}

async function follow() {
  let waiting = new AbortController();
  document.addEventListener("visibilitychange", () => waiting.abort());
  for (;;) {
    waiting = new AbortController();
    let reached = true;
    try {
      if (document.hidden) {
        // A browser allows few connections to one server, so hidden tabs hold none.
        state.version = "";
        await refreshTitle();
        if (document.hidden) await pause(SLOW_MILLISECONDS);
      } else {
        const latest = await read(`/changes?token=${token}&since=${state.version}`, waiting.signal);
        if (latest === state.version || (await refresh())) state.version = latest;
        else await pause(RETRY_MILLISECONDS);
      }
    } catch {
      reached = waiting.signal.aborted;
    }
    document.getElementById("offline")?.toggleAttribute("hidden", reached);
    if (!reached) await pause(SLOW_MILLISECONDS);
  }
}

// A page that Back brings out of the browser's memory would hold what has been signed since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
// Loading a refused form's page again must not send the form again.
if (document.getElementById("refusal")) history.replaceState(null, "", state.address);
if (state.address !== "none") follow();
