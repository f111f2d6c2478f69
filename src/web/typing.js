// @ts-check
// Hands the server what is typed or chosen as it happens, so that every later page has it.

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Field */

const FIELDS = "form[data-keep] :is(textarea, select, input[type=number])";
/** A browser finishes a request of up to this size even if the page is closed. */
const KEEPALIVE_BYTES = 60_000;

/** @type {Set<HTMLFormElement>} */
const unsaved = new Set();
/** @type {Set<HTMLFormElement>} The forms that were edited since the server was last asked for the page. */
let edited = new Set();
/** Whether one of those edits chose a ruling. */
let hasChosen = false;
/** @type {Promise<void> | null} */
let saving = null;

/** @type {(form: HTMLFormElement, name: string) => string | undefined} */
const hiddenValue = (form, name) => form.querySelector(`input[name=${name}]`)?.getAttribute("value") ?? undefined;

async function saveAll() {
  // A form that is edited meanwhile joins the set again, so the loop comes back to it.
  for (const form of unsaved) {
    unsaved.delete(form);
    const filled = [...new FormData(form)].filter(([, value]) => value !== "");
    const body = new URLSearchParams(filled.map(([name, value]) => [name, String(value)]));
    const keepalive = body.toString().length < KEEPALIVE_BYTES;
    const response = await fetch(form.dataset.keep ?? "", { method: "POST", body, keepalive }).catch(() => null);
    if (!response?.ok) {
      unsaved.add(form);
      return;
    }
  }
}

/** Settles once the server has all that was typed, or has failed to take it. */
function saved() {
  saving ??= saveAll().finally(() => (saving = null));
  return saving;
}

/** To be awaited just before the server is asked for the page. */
export async function handOver() {
  await saved();
  edited = new Set();
  hasChosen &&= unsaved.size > 0;
}

/**
 * Whether `page` was made too early to know of input that it would drop, or tie to something else.
 * @param {Document} page
 */
export function wouldLoseText(page) {
  // A ruling is on a point as one commit has it.
  const ties = ["about", "source", ...(hasChosen ? ["shown"] : [])];
  return [...edited, ...unsaved].some((form) => {
    const fresh = /** @type {HTMLFormElement | null} */ (page.getElementById(form.id));
    return !fresh || ties.some((name) => hiddenValue(fresh, name) !== hiddenValue(form, name));
  });
}

/**
 * Runs `change`, which shows `page`. Fields then hold what the server has, unless this page knows better.
 * @param {Document} page
 * @param {() => void} change
 */
export function keepingText(page, change) {
  const fieldsOf = (/** @type {Document} */ root) => /** @type {Field[]} */ ([...root.querySelectorAll(FIELDS)]);
  const newer = fieldsOf(document).filter(({ form }) => form && (edited.has(form) || unsaved.has(form)));
  const values = new Map([...fieldsOf(page), ...newer].map((field) => [field.id, field.value]));
  change();
  for (const field of fieldsOf(document)) {
    const value = values.get(field.id) ?? "";
    if (field.value.trim() === value.trim()) continue;
    field.value = value;
    // Nothing that would be signed may be out of sight.
    for (let fold = field.closest("details"); fold && value; fold = fold.parentElement?.closest("details") ?? null) fold.open = true;
  }
}

document.addEventListener("input", ({ target }) => {
  const form = target instanceof Element && target.matches(FIELDS) ? target.closest("form") : null;
  if (!form) return;
  unsaved.add(form);
  edited.add(form);
  hasChosen ||= target instanceof HTMLSelectElement;
  saved();
});

// A save that came after the signing would bring the text back.
document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (!document.getElementById("offline")?.hidden) {
    // The browser's own error page would take the text with it.
    event.preventDefault();
  } else if (saving) {
    event.preventDefault();
    saving.then(() => form.requestSubmit(event.submitter));
  } else {
    unsaved.delete(form);
  }
});

document.addEventListener("click", (event) => {
  if (!(event.target instanceof Element)) return;
  const link = event.target.closest("a");
  if (link && saving && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    saving.then(() => location.assign(link.href));
  }
  // A line opens with the cursor in its box, and stays open while the box holds something.
  const fold = event.target.closest(".comment > summary")?.closest("details");
  const box = fold?.querySelector("textarea");
  if (fold && box) {
    event.preventDefault();
    fold.open = !fold.open || box.value.trim() !== "";
    if (fold.open) box.focus();
  }
});

addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0) event.preventDefault();
});
