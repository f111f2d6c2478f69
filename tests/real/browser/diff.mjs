// @ts-check
// A code review's page: its verdict, its findings, and the diff.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { eventually, scene } from "./harness.mjs";
import { branched, commit, finding, reviewed, revised } from "./ten_files.mjs";

/** @typedef {import("./harness.mjs").Scene} Scene */

const DESKTOP = { viewport: { width: 1280, height: 900 } };
const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

/** @type {(stage: Scene, id: string) => import("playwright-core").Locator} */
const card = ({ page }, id) => page.locator(`[id='finding-${id}']`);

/** @type {(stage: Scene, id: string) => Promise<string>} The new number and the code of the line above a finding. */
const lineAbove = (stage, id) =>
  card(stage, id).evaluate((element) => {
    const line = element.previousElementSibling?.lastElementChild;
    return `${line?.getAttribute("data-new")} ${line?.textContent?.trim()}`;
  });

/** @type {(stage: Scene, id: string, button: string) => Promise<unknown>} */
const press = (stage, id, button) => Promise.all([stage.page.waitForEvent("load"), card(stage, id).getByRole("button", { name: button }).click()]);

/** @type {(stage: Scene, name: string) => Promise<void>} A slow machine may need a second load. */
async function highlighted({ page }, name) {
  await eventually(`${name} was highlighted`, async () => (await page.locator("#partly-plain").count()) === 0 || !(await page.reload()));
}

for (const [screen, options] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    scene(
      `the verdict leads, and each finding is at its line, on a ${colorScheme} ${screen}`,
      async (stage) => {
        const { page } = stage;
        reviewed(stage.here);
        await stage.open("/");
        await Promise.all([page.waitForEvent("load"), page.locator("[id='debate:t'] a").click()]);
        await highlighted(stage, screen);
        assert.ok(await stage.isOnScreen("#review-verdict"));
        assert.match(await page.locator("#code").innerText(), /^Blocked by 3 findings[^]*Findings[^]*10 files/);
        assert.equal(await lineAbove(stage, "3.1"), "18 os.remove(path)");
        assert.match(await lineAbove(stage, "3.5"), /^null if \(!response.ok\)/);
        assert.match(await card(stage, "3.2").innerText(), /claude raised it[^]*codex disputes\s+The job's timeout/);
        assert.match(await page.locator("#outside").innerText(), /3\.4[^]*orders\/store\.py:2[^]*SELECT/);
        const colours = await page.locator(".add code, .add span").evaluateAll((all) => all.map((code) => getComputedStyle(code).color));
        assert.ok(new Set(colours).size > 5);
        assert.ok(await page.evaluate((width) => document.documentElement.scrollWidth <= width, options.viewport.width));
        if (screen === "phone") {
          const pressed = page.locator("#code :is(a, button, summary, textarea)").filter({ visible: true });
          assert.deepEqual(await pressed.evaluateAll((all) => all.filter((one) => one.getBoundingClientRect().height < 44).map((one) => one.outerHTML)), []);
        }
        await stage.shoot(`diff-${screen}-${colorScheme}`);
      },
      { ...options, colorScheme },
    );
  }
}

for (const javaScriptEnabled of [true, false]) {
  scene(
    `the keyboard alone reaches a finding, defers it and restores it, ${javaScriptEnabled ? "with" : "without"} JavaScript`,
    async (stage) => {
      const { page, here } = stage;
      reviewed(here);
      await stage.open("/d/t/review");
      /** @type {(...keys: string[]) => Promise<void>} */
      const keys = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
      };
      await page.getByRole("link", { name: "3.1 A failed export" }).press("Enter");
      assert.ok(await stage.isOnScreen("[id='finding-3.1']"));
      await keys("Tab", "Tab");
      await page.keyboard.type("Tracked elsewhere.");
      await Promise.all([page.waitForEvent("load"), keys("Tab", "Tab", "Enter")]);
      await eventually("the receipt was in view", () => stage.isOnScreen("#signed"));
      assert.match(await card(stage, "3.1").innerText(), /Deferred by ann: Tracked elsewhere\.\s+Signed as ann/);
      await stage.sees("Blocked by 2 findings");
      await keys("Tab");
      await page.keyboard.type("It is not.");
      await Promise.all([page.waitForEvent("load"), keys("Tab", "Enter")]);
      await stage.sees("Blocked by 3 findings");
    },
    { javaScriptEnabled },
  );
}

scene("files and unchanged lines fold, and a link unfolds what it leads to", async (stage) => {
  const { page } = stage;
  reviewed(stage.here);
  await stage.open("/d/t/review");
  const file = page.locator(".file", { hasText: "orders/export.py" });
  assert.doesNotMatch(await file.innerText(), /def rows/);
  await file.getByText("7 unchanged lines").press("Enter");
  assert.match(await file.innerText(), /def rows/);
  await file.locator("> summary").press("Enter");
  assert.ok(!(await card(stage, "3.1").isVisible()));
  await page.getByRole("link", { name: "3.1 A failed export" }).click();
  assert.ok((await card(stage, "3.1").isVisible()) && (await stage.isOnScreen("[id='finding-3.1']")));
});

scene("a reason outlasts a revision and a reload, and a reworded finding must be read again", async (stage) => {
  const { page, here } = stage;
  reviewed(here);
  await stage.open("/d/t/review");
  const reason = page.getByLabel("Your reason, on 3.2");
  await reason.pressSequentially("It has a timeout.");
  revised(here);
  await stage.sees("Revision 2: 10 files");
  assert.match(await lineAbove(stage, "3.2"), /^9 Err/);
  assert.equal(await page.locator("form:invalid .notice").count(), 0);
  await page.reload();
  assert.equal(await reason.inputValue(), "It has a timeout.");
  here.speak("claude", { move: "post", points: [{ amends: "3.2", severity: "critical", title: "The worker hangs" }], replies: ["3.1", "3.4", "3.5"].map((point) => ({ point, verdict: "agree" })) });
  await stage.sees("The finding has changed since you began.");
  assert.equal(await card(stage, "3.2").locator("form:invalid").count(), 1);
  await page.getByLabel("I have read what stands now").check();
  await press(stage, "3.2", "Dismiss");
  await stage.sees("Dismissed by ann: It has a timeout.");
  assert.equal(await reason.inputValue(), "");
});

scene("two tabs each keep their own reason", async (stage) => {
  const { page, here } = stage;
  reviewed(here);
  const server = await stage.open("/d/t/review");
  const other = await page.context().newPage();
  await other.goto(server.at("/d/t/review"));
  const reasons = [page, other].map((tab) => tab.getByLabel("Your reason, on 3.2"));
  await reasons[0].fill("From the first.");
  await reasons[1].fill("From the second.");
  revised(here);
  await Promise.all([page, other].map((tab) => tab.getByText("Revision 2: 10 files").waitFor()));
  assert.deepEqual(await Promise.all(reasons.map((reason) => reason.inputValue())), ["From the first.", "From the second."]);
});

scene("one picks a revision, or what changed since the last, and so in the export", async (stage) => {
  const { page, here } = stage;
  reviewed(here);
  revised(here);
  await stage.open();
  assert.doesNotMatch(await page.locator("#conversation").innerText(), /diff --git/);
  await stage.shoot("diff-conversation");
  await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name: "The diff of revision 1" }).click()]);
  assert.match(await lineAbove(stage, "3.2"), /^8 Err/);
  await stage.go("link", "Revision 2");
  await stage.go("link", "From revision 1 to 2");
  await highlighted(stage, "what changed");
  assert.deepEqual(await page.locator(".file .name").allInnerTexts(), ["orders/export.py", "worker/src/retry.rs"]);
  await stage.shoot("diff-since-last");
  await page.getByLabel("Your reason, on 3.4").fill("Older than this change.");
  await press(stage, "3.4", "Defer");
  assert.equal(await page.locator("#choices [aria-current]").innerText(), "From revision 1 to 2");

  const file = join(here.home, "export.html");
  writeFileSync(file, here.debate("export", "t", "--format", "html"));
  await page.goto(pathToFileURL(file).href);
  assert.equal(await page.locator("form, button").count(), 0);
  assert.match(await lineAbove(stage, "3.2"), /^9 Err/);
  await page.getByRole("link", { name: "Revision 1", exact: true }).click();
  assert.ok(await stage.isOnScreen("#diff-1-files"));
  await stage.shoot("diff-export");
});

scene("a link finds a finding at the end of a long file, and other long files start folded", async (stage) => {
  const { page, here } = stage;
  branched(here);
  const long = Array.from({ length: 6000 }, (_, line) => `step(${line + 1})\n`).join("");
  commit(here, { "a.py": long, "b.py": long });
  here.debate("init", "t", "claude", "codex", "--diff");
  here.speak("claude", { move: "post", points: [finding("major", "Too late", "It is.", "Move it.", "b.py", 5900, "step(5900)")] });
  here.speak("codex", { move: "post", position: "Fine." });
  await stage.open("/d/t/review");
  assert.deepEqual(await page.locator(".file[open] .name").allInnerTexts(), ["b.py"]);
  await page.getByRole("link", { name: "3.1 Too late" }).click();
  await page.locator("[data-new='5900']").last().waitFor();
  await eventually("the finding was in view", () => stage.isOnScreen("[id='finding-3.1']"));
  assert.equal(await lineAbove(stage, "3.1"), "5900 step(5900)");
  const joined = page.locator(".file[open] [data-new^='5901']");
  assert.match(await joined.innerText(), /^step\(5901\)\nstep\(5902\)/);
  assert.match((await joined.getAttribute("data-new")) ?? "", /^5901\n5902\n/);
  await stage.shoot("diff-long", false);
});
