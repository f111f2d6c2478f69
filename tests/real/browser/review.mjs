// @ts-check
// The Review tab.
import assert from "node:assert/strict";
import { concluded, disputed, revised } from "./debates.mjs";
import { eventually, scene } from "./harness.mjs";

/** @typedef {import("./harness.mjs").Scene} Scene */

/** @type {(stage: Scene) => Promise<void>} */
async function openSource(stage) {
  concluded(stage.here);
  await stage.open("/d/t/review");
  await stage.page.getByText("Source, to comment on a line").click();
}

/** @type {(stage: Scene, line: number, text: string) => Promise<void>} */
async function typeOn({ page }, line, text) {
  await page.locator(`#L${line} summary`).click();
  await page.getByLabel(`Comment on line ${line}`).pressSequentially(text);
}

/** @type {(stage: Scene) => string[]} Each review's verdict, line and text. */
function reviews({ here }) {
  const found = here.debate("show", "t").matchAll(/<!--REVIEW (.*)-->\n([^]*?)\n<!--/g);
  return [...found].map(([, marker, body]) => [/verdict=(\w+)/.exec(marker)?.[1], /line=(\d+)/.exec(marker)?.[1], body].join("|"));
}

scene("the conclusion is rendered, with its source a click away", async (stage) => {
  const { page, here } = stage;
  concluded(here);
  await stage.open("/d/t/review");
  assert.ok(await page.getByRole("heading", { name: "Use cron" }).isVisible());
  assert.doesNotMatch(await page.locator("main").innerText(), /\*\*|##/);
  await page.getByText("Source, to comment on a line").click();
  await stage.sees("## Use **cron**");
});

scene("a conclusion that leaves points open is not green, and they come before the buttons", async (stage) => {
  const { page, here } = stage;
  disputed(here);
  here.debate("ask", "t", "codex", "--points");
  here.debate("answer", "t", "I cannot decide yet.", "--as", "ann");
  here.speak("codex", { move: "decide", summary: { decision: "Cron, for now." } });
  await stage.open("/d/t/review");
  assert.match(await page.locator(".provenance.notice").innerText(), /left 2 points open/);
  assert.match(await page.locator("#review").innerText(), /Unresolved Disagreements[^]*We run Redis already[^]*Your review of/);
  await stage.shoot("unsettled");
});

for (const javaScriptEnabled of [true, false]) {
  scene(
    `two line comments carry a request for changes with an empty box, ${javaScriptEnabled ? "with" : "without"} JavaScript`,
    async (stage) => {
      await openSource(stage);
      await typeOn(stage, 2, "Too short.");
      await stage.go("button", "Sign this comment");
      await eventually("the comment was in view", () => stage.isOnScreen("#signed"));
      assert.match(await stage.page.locator("#L2 + #signed + .turn").innerText(), /Too short\./);
      await typeOn(stage, 3, "Nobody reads that mailbox.");
      await stage.go("button", "Request changes");
      await stage.sees("Signed as ann.");
      assert.deepEqual(reviews(stage), [
        "comment|2|Too short.",
        "comment|3|Nobody reads that mailbox.",
        "changes||See my comments.\n\n- Block 4, on line 2: Too short.\n- Block 5, on line 3: Nobody reads that mailbox.",
      ]);
    },
    { javaScriptEnabled },
  );
}

scene("each line has a comment of its own, and a click on a line leaves an approval plain", async (stage) => {
  const { page } = stage;
  await openSource(stage);
  await page.locator("#L2 summary").click();
  await page.keyboard.type("On two.");
  await page.locator("#L4 summary").click();
  await page.keyboard.type("On four.");
  await stage.shoot("source");
  await stage.go("button", "Sign this comment");
  assert.equal(await page.getByLabel("Comment on line 4").inputValue(), "On four.");
  await stage.go("button", "Comment");
  await page.locator("#L3 summary").click();
  await stage.go("button", "Approve");
  assert.deepEqual(reviews(stage), ["comment|2|On two.", "comment|4|On four.", "approve||Approved."]);
});

scene("after a revision each comment quotes its line, beside a diff that can be read", async (stage) => {
  const { page, here } = stage;
  await openSource(stage);
  await typeOn(stage, 2, "Too short.");
  await typeOn(stage, 3, "Nobody reads that mailbox.");
  await stage.go("button", "Request changes");
  revised(here);
  const revision = page.locator(".revision");
  await revision.waitFor();
  assert.deepEqual(await revision.locator(".quote").allInnerTexts(), ["Keep exports for 7 days.", "A failed run sends an email."]);
  assert.match(await revision.locator(".diff").innerText(), /for 7 → 30 days/);
  assert.equal(await page.locator(".lines .turn").count(), 0);
  const [comment, diff] = [await revision.locator(".turn").first().boundingBox(), await revision.locator(".diff").boundingBox()];
  assert.ok(comment && diff && comment.x + comment.width < diff.x);
  await page.reload();
  await stage.shoot("revision");
});

scene("a conclusion that is replaced under the typing gets a notice, and the comments stay with their words", async (stage) => {
  const { page, here } = stage;
  await openSource(stage);
  await page.getByLabel("Your review").fill("Nearly.");
  await typeOn(stage, 3, "Who reads ");
  revised(here);
  await stage.sees("The conclusion has changed since you began.");
  await page.keyboard.type("it?");
  await stage.sees("Your review of #6");
  assert.equal(await page.getByLabel("Your review").inputValue(), "Nearly.\n\n> A failed run sends an email.\n\nWho reads it?");
  assert.equal(await page.getByLabel("Comment on line 3").inputValue(), "");
});

scene("an approval with no text does not slide onto a conclusion that took the place of the one read", async (stage) => {
  const { page, here } = stage;
  await openSource(stage);
  revised(here);
  await stage.sees("The conclusion has changed since you began.");
  assert.equal(await page.locator("#review:invalid").count(), 1);
  await page.getByLabel("I have read what stands now").check();
  await stage.go("button", "Approve");
  await stage.sees("approval of #6");
});
