// @ts-check
// What goes wrong when things happen at once: two forms, two tabs, two machines, or a seat and a reader.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { begun, concluded, disputed } from "./debates.mjs";
import { scene } from "./harness.mjs";

/** @typedef {import("./harness.mjs").Scene} Scene */

/** @type {(stage: Scene) => string} */
function newRemote({ directory }) {
  const remote = join(directory, "remote.git");
  execFileSync("git", ["init", "--quiet", "--bare", remote]);
  return remote;
}

/** @type {(stage: Scene, line: number, text: string) => Promise<void>} */
async function typeOn({ page }, line, text) {
  await page.locator(`#L${line} summary`).click();
  await page.getByLabel(`Comment on line ${line}`).fill(text);
}

/** @type {(page: import("playwright-core").Page, text: string) => Promise<void>} Ends once the server has it. */
async function guide(page, text) {
  await Promise.all([page.waitForResponse(/\/typing\?/), page.getByLabel("Your guidance").fill(text)]);
}

scene("a remote that is set while the server runs is fetched from, and its outage is told", async (stage) => {
  const [agents, remote] = [stage.machine("agents"), newRemote(stage)];
  agents.debate("remote", remote);
  begun(agents);
  await stage.open("/");
  await stage.sees("None yet.");
  stage.here.debate("remote", remote);
  agents.debate("post", "t", "claude", "Written elsewhere.");
  await stage.sees("codex's turn");
  renameSync(remote, `${remote}.away`);
  await stage.sees("Nothing can be fetched");
  renameSync(`${remote}.away`, remote);
  await stage.page.getByText("Nothing can be fetched").waitFor({ state: "detached" });
});

scene("rulings leave a question open, with the answer that was typed", async (stage) => {
  const { page, here } = stage;
  disputed(here);
  here.debate("ask", "t", "codex", "How late may it be?");
  await stage.open();
  await page.getByLabel("Your answer").fill("Up to a day.");
  await page.getByLabel("Your ruling on 1.1").selectOption("side codex");
  await stage.go("button", "Sign the rulings");
  assert.equal(await page.getByLabel("Your answer").inputValue(), "Up to a day.");
  await stage.go("button", "Sign and send");
  const signed = here.blocks().map(({ type, body }) => `${type}: ${body}`.toLowerCase());
  assert.deepEqual(signed.slice(-2), ["steer: - 1.1 side codex", "answer: up to a day."]);
});

scene("a ruling on a point that is then agreed or amended is neither dropped nor signed unread", async (stage) => {
  const { page, here } = stage;
  disputed(here);
  await stage.open();
  await page.getByLabel("Your ruling on 1.1").selectOption("side codex");
  await page.getByLabel("Your ruling on 2.1").selectOption("side claude");
  here.speak("codex", {
    move: "post",
    points: [{ amends: "2.1", title: "A broker needs a second host" }],
    replies: [{ point: "1.1", verdict: "agree" }],
  });
  await stage.sees("1.1 is agreed now, so your ruling on it (side codex) cannot be signed.");
  await stage.sees("2.1 has changed since you chose your ruling (side claude).");
  // This saves the form under the new commit.
  await Promise.all([page.waitForResponse(/\/typing\?/), page.getByLabel("Anything to add").fill("One host.")]);
  await page.reload();
  await stage.shoot("outdated-rulings");
  assert.equal(await page.locator("#rulings input:invalid").count(), 2);
  await page.getByLabel("Go on without my ruling on 1.1").check();
  await page.getByLabel("I have read 2.1 as it stands now").check();
  await stage.go("button", "Sign the rulings");
  assert.equal(here.blocks().at(-1)?.body, "- 2.1 side claude\n\nOne host.");
});

scene("two tabs of one form each keep their own text", async (stage) => {
  const { page, here } = stage;
  begun(here);
  const server = await stage.open();
  const [early, late] = [await page.context().newPage(), await page.context().newPage()];
  await early.goto(server.at("/d/t"));
  await guide(page, "From the first.");
  await guide(early, "From the second.");
  await late.goto(server.at("/d/t"));
  assert.equal(await late.getByLabel("Your guidance").inputValue(), "From the second.");
  assert.match((await late.locator("#steer-others").textContent()) ?? "", /From the first\./);
  await guide(late, "From the third.");
  /** @type {(news: string) => Promise<string[]>} What each tab holds once it shows the news. */
  const texts = (news) =>
    Promise.all(
      [page, early, late].map(async (tab) => {
        await tab.locator(".turn", { hasText: news }).waitFor();
        return tab.getByLabel("Your guidance").inputValue();
      }),
    );
  here.debate("post", "t", "claude", "A turn.");
  assert.deepEqual(await texts("A turn."), ["From the first.", "From the second.", "From the third."]);
  await stage.go("button", "Sign and steer");
  assert.deepEqual((await texts("From the first.")).slice(1), ["From the second.", "From the third."]);
  await late.getByRole("button", { name: "Sign and steer" }).click();
  assert.deepEqual(await texts("From the third."), ["", "", ""]);
  assert.deepEqual(readdirSync(here.home, { recursive: true }).filter((path) => /typing.*json$/.test(String(path))), []);
});

scene("a review that is overtaken before it is delivered stays on the pages, with its line comments", async (stage) => {
  const { page, here } = stage;
  const [there, remote] = [stage.machine("there"), newRemote(stage)];
  for (const machine of [here, there]) machine.debate("remote", remote);
  here.debate("init", "t", "claude", "codex");
  here.debate("post", "t", "claude", "Cron?");
  there.debate("decide", "t", "codex", "Use cron.\nKeep exports for 7 days.");
  here.debate("sync");
  const server = await here.serve("--as", "ann", "--offline");
  await page.goto(server.at("/d/t/review"));
  await page.getByText("Source, to comment on a line").click();
  await typeOn(stage, 2, "Too short.");
  await page.getByLabel("Your review").fill("Otherwise sound.");
  await stage.go("button", "Approve");
  there.debate("review", "t", "--as", "bob", "--request-changes", "-m", "Think again.");
  here.debate("sync");
  await page.goto(server.at("/"));
  await stage.sees("Something that you signed never reached the remote");
  for (const path of ["/d/t", "/d/t/review"]) {
    await page.goto(server.at(path));
    assert.match(await page.locator(".overtaken").innerText(), /does not count[^]*Keep exports for 7 days\.\s+Too short\.[^]*Otherwise sound\./);
  }
  await stage.shoot("overtaken");
  await stage.go("button", "Hide this");
  assert.equal(await page.locator(".overtaken").count(), 0);
  await stage.go("link", "debate");
  assert.doesNotMatch(await page.locator("main").innerText(), /overtaken/);
});

scene("a review that is refused for a token signs none of its line comments", async (stage) => {
  const { page, here } = stage;
  concluded(here);
  await stage.open("/d/t/review");
  const before = here.blocks().length;
  await page.getByText("Source, to comment on a line").click();
  await typeOn(stage, 2, "Too short.");
  await page.getByLabel("Your review").fill(`Use ghp_${"a1B2c3D4e5F6".repeat(3)}`);
  await stage.go("button", "Request changes");
  assert.match(await page.locator("#refusal").innerText(), /^Not signed: .*seems to hold/);
  assert.equal(here.blocks().length, before);
  assert.equal(await page.getByLabel("Comment on line 2").inputValue(), "Too short.");
});

scene("the words being read stay where they are when a reply arrives on their point", async (stage) => {
  const { page, here } = stage;
  const many = (/** @type {string} */ words) => `${words} `.repeat(60);
  here.debate("init", "t", "claude", "codex,gemini", "--mode=deliberate");
  here.speak("claude", { move: "post", position: "A queue.", points: [{ severity: "major", title: "No retries", why: many("A day is lost.") }] });
  await stage.open();
  const words = page.locator("[id='point-1.1'] p", { hasText: "A day is lost." });
  await words.evaluate((element) => scrollBy(0, element.getBoundingClientRect().top - 20));
  const place = async () => {
    const box = await words.boundingBox();
    return [box?.x, box?.y, box?.width].map((pixels) => pixels ?? NaN);
  };
  const before = await place();
  assert.ok(before[1] < 22, "the page is long enough to scroll");
  for (const seat of ["codex", "gemini"]) {
    here.speak(seat, { move: "post", position: "Cron.", replies: [{ point: "1.1", verdict: "dispute", note: many(`So ${seat} says, at length.`) }] });
    await stage.sees(`${seat} disputes`);
    const moved = (await place()).map((pixels, side) => Math.abs(pixels - before[side]));
    assert.ok(Math.max(...moved) <= 1, `they moved by ${moved}`);
  }
});

scene("a debate at its cap offers more rounds", async (stage) => {
  const { page, here } = stage;
  begun(here, "--mode=deliberate", "--rounds=2");
  here.speak("claude", { move: "post", position: "A queue.", points: [{ severity: "major", title: "No retries", why: "A day is lost." }] });
  here.speak("codex", { move: "post", position: "Cron.", replies: [{ point: "1.1", verdict: "dispute", note: "It can wait." }] });
  await stage.open();
  for (const seat of ["claude", "codex"]) here.speak(seat, { move: "post", text: "Nothing to add." });
  await stage.sees("The cap of 2 rounds is reached.");
  await page.getByLabel("another cycle").fill("3");
  await stage.go("button", "Sign the rulings");
  assert.equal(await page.locator("#at-cap").count(), 0);
  here.speak("claude", { move: "post", text: "A third round." });
});
