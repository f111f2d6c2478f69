// @ts-check
// Changes a page into its next state, and leaves alone what is the same, so that focus, selection and scrolling stay.

/** @type {(node: Node) => string} */
const idOf = (node) => (node instanceof Element ? (node.getAttribute("id") ?? "") : "");

/**
 * @param {Element} live
 * @param {Element} fresh
 */
function copyAttributes(live, fresh) {
  for (const name of new Set([...live.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // What is folded is the reader's choice.
    if (name === "open" || value === live.getAttribute(name)) continue;
    if (value === null) live.removeAttribute(name);
    else live.setAttribute(name, value);
  }
}

/**
 * Children are paired by id, and those with none in their order. One marked `data-stay` is never removed.
 * @param {Node} live
 * @param {Node} fresh
 */
export function morph(live, fresh) {
  if (live.isEqualNode(fresh)) return;
  if (!(live instanceof Element && fresh instanceof Element)) {
    live.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(live, fresh);
  /** @type {(node: Node) => string} */
  const keyOf = (node) => `${node.nodeName}#${idOf(node)}`;
  /** @type {Map<string, ChildNode[]>} */
  const unpaired = new Map();
  for (const child of [...live.childNodes].reverse()) {
    if (child instanceof HTMLElement && "stay" in child.dataset) continue;
    const alike = unpaired.get(keyOf(child)) ?? [];
    alike.push(child);
    unpaired.set(keyOf(child), alike);
  }
  const pairs = [...fresh.childNodes].map((next) => ({ next, old: unpaired.get(keyOf(next))?.pop() }));
  for (const child of [...unpaired.values()].flat()) child.remove();

  // Moving an element would reset it, so only new ones and text are put in place.
  /** @type {ChildNode | null} */
  let previous = null;
  for (const { next, old } of pairs) {
    const child = old ?? next;
    const isInOrder = old instanceof Element && (!previous || previous.compareDocumentPosition(old) & Node.DOCUMENT_POSITION_FOLLOWING);
    if (!isInOrder) live.insertBefore(child, previous ? previous.nextSibling : live.firstChild);
    if (old) morph(old, next);
    previous = child;
  }
}

/** @type {(element: Element) => boolean} */
function isOnScreen(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  return height > 0 && bottom > 0 && top < innerHeight;
}

/** What holds words to read. Headings are left out, since a list can grow between one and the words under it. */
const PASSAGES = "main :is(p, li, pre, small, .line)";

/** @typedef {{ top: number, find: () => Element | null | undefined }} Mark A place on the screen, and what was there. */

/** @type {(element: Element) => Mark} */
function markById(element) {
  const { id } = element;
  return { top: element.getBoundingClientRect().top, find: () => document.getElementById(id) };
}

/** @type {(element: Element) => Mark} An element with no id can be given its neighbour's words, so it is known by its own. */
function markByWords(element) {
  const [words, within] = [element.textContent, element.closest("[id]")?.id ?? ""];
  const find = () => {
    const candidates = [element, ...(document.getElementById(within)?.querySelectorAll(PASSAGES) ?? [])];
    return candidates.find((candidate) => candidate.isConnected && candidate.textContent === words);
  };
  return { top: element.getBoundingClientRect().top, find };
}

/** @type {(selector: string) => Element[]} At the very top there are none, so that the reader is shown what arrives there. */
const inView = (selector) => (scrollY > 0 ? [...document.querySelectorAll(selector)].filter(isOnScreen) : []);

/**
 * Runs `change`, and then puts what the reader was looking at back where it was.
 * @param {() => void} change
 */
export function keepingPlace(change) {
  const focused = document.activeElement;
  const caret = focused instanceof HTMLTextAreaElement ? focused : null;
  const [start, end] = [caret?.selectionStart ?? 0, caret?.selectionEnd ?? 0];
  const typedIn = caret && isOnScreen(caret) ? [caret] : [];
  const marks = [...typedIn.map(markById), ...inView(PASSAGES).map(markByWords), ...inView("main [id]:not(:has([id]))").map(markById)];
  // A comment on a line that is gone has joined the review's own text.
  const heir = caret?.name.startsWith("line-") ? "review-text" : "";

  change();

  if (caret && !caret.isConnected) {
    const same = document.getElementById(caret.id);
    const successor = same ?? document.getElementById(heir);
    if (successor instanceof HTMLTextAreaElement) {
      successor.focus();
      const last = successor.value.length;
      successor.setSelectionRange(same ? start : last, same ? end : last);
      return;
    }
  }
  for (const { find, top } of marks) {
    const now = find()?.getBoundingClientRect();
    if (!now?.height) continue;
    scrollBy(0, now.top - top);
    return;
  }
}
