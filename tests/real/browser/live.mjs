// @ts-check
// What arrives while someone reads.
import assert from "node:assert/strict";
import { begun, long } from "./debates.mjs";
import { eventually, scene } from "./harness.mjs";

scene("place, focus, sideways scroll and selection stay while turns arrive", async (stage) => {
  const { page, here } = stage;
  long(here);
  await stage.open();
  // Some browsers do not anchor by themselves.
  await page.evaluate(() => (document.documentElement.style.overflowAnchor = "none"));
  const code = page.locator("#b5 pre");
  await code.focus();
  await code.evaluate((element) => {
    element.scrollLeft = 300;
    getSelection()?.selectAllChildren(element.previousElementSibling ?? element);
  });
  const place = () =>
    code.evaluate((element) => ({
      top: Math.round(element.getBoundingClientRect().top),
      left: element.scrollLeft,
      focused: document.activeElement === element,
      selected: getSelection()?.toString().trim(),
    }));
  const before = await place();
  assert.deepEqual(before, { top: before.top, left: 300, focused: true, selected: "Turn 5." });
  here.debate("post", "t", "claude", "A new turn, below.");
  await stage.sees("A new turn, below.");
  assert.deepEqual(await place(), before);
  here.debate("ask", "t", "codex", "A question, above?");
  await stage.sees("A question for you");
  const after = await place();
  assert.ok(Math.abs(after.top - before.top) <= 1);
  assert.deepEqual({ ...after, top: before.top }, before);
  await page.keyboard.press("Tab");
  assert.equal(await page.locator("#b6 pre:focus").count(), 1);
});

scene("a question shows wherever the reader is, and in the title", async (stage) => {
  const { page, here } = stage;
  long(here);
  here.debate("init", "other", "claude", "codex");
  await stage.open();
  await page.locator("#b4").scrollIntoViewIfNeeded();
  here.debate("ask", "other", "claude", "Which region?");
  await stage.sees("A question waits: other");
  assert.ok(await stage.isOnScreen("#waiting"));
  assert.equal(await page.title(), "(1) Question · t · debate");
  await stage.go("link", "A question waits: other");
  assert.ok(await stage.isOnScreen("#question"));
  here.debate("answer", "other", "Europe.", "--as", "ann");
  await eventually("the title was plain again", async () => (await page.title()) === "other · debate");
});

scene("a hidden tab's title tells of a question, and its page catches up when it is shown", async (stage) => {
  const { page, here } = stage;
  begun(here);
  await stage.open();
  // A headless browser hides no tab.
  const hide = (/** @type {boolean} */ hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  await hide(true);
  here.debate("ask", "t", "claude", "Which region?");
  await eventually("the title changed", async () => (await page.title()) === "(1) Question · t · debate");
  await hide(false);
  await stage.sees("Which region?");
  assert.equal(await page.title(), "(1) Question · t · debate");
});

scene("a turn that arrives stays text", async (stage) => {
  const { page, here } = stage;
  const topic = "hostile-b-title-b";
  here.debate("init", "Hostile <b>title</b>", "claude", "codex");
  await stage.open("/");
  await stage.go("link", "Hostile <b>title</b>");
  await stage.sees("Nobody has spoken yet");
  here.debate("post", topic, "claude", "<script>alert(1)</script>\n\n<img src=x onerror=alert(2)> ![p](http://127.0.0.1:1/p.png) [q](javascript:alert(3))");
  here.debate("ask", topic, "codex", "<b>Well?</b>");
  await stage.sees("<script>alert(1)</script>");
  await stage.sees("A question waits: Hostile <b>title</b>");
  assert.equal(await page.locator("body script, img, b, .turn a").count(), 0);
});
