// @ts-check
// Finding one's way: search, long lists, the bar on a phone, and from a verdict to its point.
import assert from "node:assert/strict";
import { disputed } from "./debates.mjs";
import { scene } from "./harness.mjs";

/** @typedef {import("./harness.mjs").Scene} Scene */

/** @type {(stage: Scene, topic: string, said: string, decision: string, ...options: string[]) => void} */
function decide({ here }, topic, said, decision, ...options) {
  here.debate("init", topic, "claude", "codex", ...options);
  here.debate("post", topic, "claude", said);
  here.debate("decide", topic, "codex", decision);
}

/** @type {(stage: Scene, query: string) => Promise<string>} The first hit. */
async function search({ page }, query) {
  await page.getByRole("searchbox").fill(query);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  return page.locator("#hits li").first().innerText();
}

scene("an old decision is found among 60 newer ones, and every list has a next page", async (stage) => {
  const { page } = stage;
  decide(stage, "Nightly scheduler", "Well?", "Use cron, and don't retry.");
  for (let number = 1; number <= 60; number++) decide(stage, `t${number}`, "Is it like cron?", "It isn’t.");
  await stage.open("/");
  for (const query of ["nightly-scheduler", "don’t", "scheduler retry", "cron"]) {
    assert.match(await search(stage, query), /^Nightly scheduler[^]*conclusion[^]*Use cron/, query);
  }
  for (const list of ["", "Decisions", "debate"]) {
    if (list) await stage.go("link", list);
    const ids = () => page.locator(".rows").last().locator("li").evaluateAll((rows) => rows.map((row) => row.id));
    const first = await ids();
    await stage.go("link", "Next page");
    assert.equal(new Set([...first, ...(await ids())]).size, 61, list);
    assert.equal(await page.getByRole("link", { name: "Next page" }).count(), 0);
    await stage.go("link", "Previous page");
    assert.deepEqual(await ids(), first);
  }
  assert.match(await search(stage, "isn't"), /It isn’t\./);
});

scene("the chip of a superseded decision opens its successor", async (stage) => {
  decide(stage, "old", "Well?", "Cron.");
  decide(stage, "new", "Well?", "A queue.", "--supersedes", "old");
  const server = await stage.open("/");
  for (const address of [server.at("/"), `${server.at("/decisions")}&all=1`, `${server.at("/search")}&q=old`]) {
    await stage.page.goto(address);
    await stage.shoot("superseded", false);
    await stage.go("link", "superseded by new (claude)");
    assert.equal(await stage.page.locator("h1").innerText(), "new");
  }
});

scene(
  "the bar fits a phone with a long name",
  async (stage) => {
    const { page, here } = stage;
    await page.goto((await here.serve("--as", "alexandra-konstantinopoulou")).at("/"));
    await stage.shoot("phone-long-name", false);
    const [box, link] = [await page.getByRole("searchbox").boundingBox(), await page.getByRole("link", { name: "Decisions" }).boundingBox()];
    assert.ok(box && box.width >= 140);
    assert.ok(link && link.width > link.height);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360));
  },
  { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true },
);

scene("a verdict names its point and leads to it, and its note shows no Markdown", async (stage) => {
  const { page, here } = stage;
  disputed(here);
  const note = "## On second thoughts\n\n- a **retry** is cheap\n- so is a [lock](https://example.com/flock)\n\n```sh\nflock -n job\n```";
  here.speak("codex", { move: "post", replies: [{ point: "1.1", verdict: "agree", note }] });
  here.speak("claude", { move: "post", points: [{ amends: "1.1", title: "Cron retries too late" }] });
  here.speak("codex", { move: "post", replies: [{ point: "1.1", verdict: "agree", note }] });
  await stage.open();
  await stage.shoot("verdicts");
  assert.match(await page.locator("#b6").innerText(), /1\.1 Cron retries too late — agree/);
  for (const place of ["[id='thread-1.1']", "#b4"]) {
    const shown = await page.locator(`${place} :is(small, .body)`).last().innerText();
    assert.match(shown, /On second thoughts[^]*a retry is cheap[^]*flock -n job/);
    assert.doesNotMatch(shown, /[#*`[]|- /);
  }
  await page.locator("#b4").getByRole("link", { name: "1.1 Cron never retries a failed export" }).click();
  assert.equal(await page.locator("#b1:target").count(), 1);
  for (const query of ["thoughts", "cheap", "example.com"]) {
    assert.doesNotMatch(await search(stage, query), /[#*`[]|Nothing holds/);
  }
});
