// @ts-check
// How the pages read: what leads, tables, headings, search, phones and the export.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { begun, concluded, disputed, revised } from "./debates.mjs";
import { scene } from "./harness.mjs";

const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true, colorScheme: /** @type {const} */ ("dark") };
const PROSE = "It needs no new service, and **everyone** on the team knows it well.";
const LAID_OUT = [
  ...[1, 2, 3, 4, 5, 6].map((level) => `${"#".repeat(level)} Level ${level}\nText under it.\n`),
  "| Option | Cost | Fit | For | Against | Later | Ops |\n|---|--:|:-:|---|---|---|---|",
  `| Cron | 7 | yes |${` ${PROSE} |`.repeat(4)}\n| A queue | 1,200 | no |${" Little. |".repeat(4)}`,
].join("\n");

scene("a debate's page leads with the open points, each with both sides", async (stage) => {
  const { page, here } = stage;
  disputed(here);
  await stage.open();
  assert.ok((await stage.isOnScreen("[id='point-1.1']")) && (await stage.isOnScreen("[id='point-2.1']")));
  const point = await page.locator("[id='point-1.1']").innerText();
  assert.match(point, /claude raised it\s+One failure costs a day[^]*codex disputes\s+The next night is retry enough/);
  await stage.shoot("open-points");
  await page.getByRole("link", { name: "Newest turn: #3 by claude" }).click();
  assert.ok(await stage.isOnScreen("#b3"));
});

scene("tables keep their width and alignment, and headings their levels", async (stage) => {
  const { page, here } = stage;
  begun(here);
  here.debate("post", "t", "claude", LAID_OUT);
  await stage.open();
  const cells = await page.locator("tr:nth-child(2) td").evaluateAll((all) => all.map((cell) => ({ width: cell.clientWidth, side: getComputedStyle(cell).textAlign })));
  assert.deepEqual(cells.slice(0, 3).map((cell) => cell.side), ["left", "right", "center"]);
  assert.ok(cells.slice(3).every((cell) => cell.width > 200));
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  const sizes = await page.getByRole("heading", { name: "Level" }).evaluateAll((all) => all.map((heading) => getComputedStyle(heading).fontSize));
  assert.equal(new Set(sizes).size, 6);
  await stage.shoot("table");
});

scene("search takes an empty box and quotation marks, and gives clean excerpts with dates", async (stage) => {
  const { page, here } = stage;
  begun(here);
  here.debate("post", "t", "claude", LAID_OUT);
  await stage.open("/");
  const search = async (/** @type {string} */ query) => {
    await page.getByRole("searchbox").fill(query);
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    return page.locator("main").innerText();
  };
  assert.match(await search(""), /Type some words/);
  assert.match(await search('"everyone and"'), /Nothing holds/);
  for (const query of ['"EVERYONE"', "“and everyone on”"]) {
    const found = await search(query);
    assert.match(found, /\d{4}-\d\d-\d\d\s[^]*service, and everyone on the team/);
    assert.doesNotMatch(found, /[*|]/);
  }
  await stage.shoot("search", false);
});

/** @type {(stage: import("./harness.mjs").Scene, name: string) => Promise<void>} */
async function fitsThePhone(stage, name) {
  await stage.shoot(`phone-${name}`);
  assert.ok(await stage.page.evaluate(() => document.documentElement.scrollWidth <= 360), name);
  const pressed = stage.page.locator("a:not(.skip, .body a), button, select, summary, input").filter({ visible: true });
  const small = await pressed.evaluateAll((all) => all.filter((element) => element.getBoundingClientRect().height < 44).map((element) => element.outerHTML));
  assert.deepEqual(small, [], name);
}

scene(
  "a question and the inbox fit a phone, with targets for a finger",
  async (stage) => {
    disputed(stage.here);
    stage.here.speak("codex", { move: "post", text: LAID_OUT });
    stage.here.debate("ask", "t", "claude", "--points");
    await stage.open();
    await fitsThePhone(stage, "question");
    await stage.go("link", "debate");
    await fitsThePhone(stage, "inbox");
  },
  PHONE,
);

scene(
  "a review fits a phone, and the export stands alone",
  async (stage) => {
    const { page, here } = stage;
    concluded(here);
    here.debate("review", "t", "--as", "ann", "--request-changes", "--line", "2", "-m", "Too short.");
    revised(here);
    await stage.open();
    assert.ok(await stage.isOnScreen("#decision"));
    await stage.go("link", "Review");
    await page.getByText("Source, to comment on a line").tap();
    await page.locator("#L2 summary").tap();
    await fitsThePhone(stage, "review");
    const file = join(here.home, "export.html");
    writeFileSync(file, here.debate("export", "t", "--format", "html"));
    await page.goto(pathToFileURL(file).href);
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(17, 20, 25)");
    await fitsThePhone(stage, "export");
  },
  PHONE,
);
