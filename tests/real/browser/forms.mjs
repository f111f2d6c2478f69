// @ts-check
// Answers and rulings: what is typed is never lost, and never signed for something else.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { begun, disputed, long } from "./debates.mjs";
import { eventually, scene, stop } from "./harness.mjs";

const SECRET = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;

scene("Back after an answer shows the next question with an empty box", async (stage) => {
  const { page, here } = stage;
  begun(here);
  here.debate("ask", "t", "claude", "May I keep the logs?");
  await stage.open();
  await page.getByLabel("Your answer").pressSequentially("Yes, do.");
  await stage.go("button", "Sign and send");
  here.debate("ask", "t", "claude", "May I delete the backups?");
  await page.goBack();
  await stage.sees("May I delete the backups?");
  assert.equal(await page.getByLabel("Your answer").inputValue(), "");
});

scene("an answer given while the remote is down is delivered once it is back", async (stage) => {
  const { page, here } = stage;
  const [agents, remote] = [stage.machine("agents"), join(stage.directory, "remote.git")];
  execFileSync("git", ["init", "--quiet", "--bare", remote]);
  for (const machine of [here, agents]) machine.debate("remote", remote);
  begun(here);
  agents.debate("ask", "t", "codex", "How late may it be?");
  here.debate("sync");
  const server = await stage.open();
  renameSync(remote, `${remote}.away`);
  await page.getByLabel("Your answer").fill("Up to a day.");
  await stage.go("button", "Sign and send");
  await stage.sees("Signed as ann, and not delivered yet.");
  const inbox = await page.context().newPage();
  await inbox.goto(server.at("/"));
  await inbox.getByText("This server keeps trying.").waitFor();
  renameSync(`${remote}.away`, remote);
  await stage.sees("Signed as ann, and delivered.");
  await inbox.getByText("Nothing waits for you.").waitFor();
  assert.equal(agents.blocks().at(-1)?.body, "Up to a day.");
});

scene("a question that is replaced under the typing gets a notice, and the text stays", async (stage) => {
  const { page, here } = stage;
  begun(here);
  here.debate("ask", "t", "claude", "May I keep the logs?");
  await stage.open();
  await page.getByLabel("Your answer").pressSequentially("Yes, ");
  here.debate("answer", "t", "Answered in a terminal.", "--as", "ann");
  await stage.sees("is no longer open");
  await page.keyboard.type("but ");
  here.debate("ask", "t", "claude", "May I delete the backups?");
  await stage.sees("The question has changed since you began.");
  await page.keyboard.type("only the old ones.");
  assert.match(await page.locator("#question").innerText(), /May I delete the backups\?/);
  assert.equal(await page.getByLabel("Your answer").inputValue(), "Yes, but only the old ones.");
  await stage.shoot("replaced", false);
  assert.equal(await page.locator("#answer:invalid").count(), 1, "it is not one click from being signed");
  await page.getByLabel("I have read what stands now").check();
  await stage.go("button", "Sign and send");
  assert.match(here.debate("show", "t"), /to=q3 .*\nYes, but only the old ones\./);
});

scene("a text that has no question left can be discarded", async (stage) => {
  const { page, here } = stage;
  begun(here);
  here.debate("ask", "t", "claude", "May I keep the logs?");
  await stage.open();
  await page.getByLabel("Your answer").fill("Perhaps.");
  here.debate("answer", "t", "No.", "--as", "ann");
  await stage.go("button", "Discard");
  assert.doesNotMatch(await page.content(), /Perhaps/);
  assert.equal(here.blocks().length, 2);
});

/** @type {(stage: import("./harness.mjs").Scene, text: string) => Promise<void>} */
async function holdsTheRulings({ page }, text) {
  const labels = ["Your ruling on 1.1", "Your ruling on 2.1", "another cycle", "Anything to add"];
  const values = await Promise.all(labels.map((label) => page.getByLabel(label).inputValue()));
  assert.deepEqual(values, ["side codex", "", "2", text]);
}

for (const javaScriptEnabled of [true, false]) {
  scene(
    `a refused ruling form comes back as it was sent, ${javaScriptEnabled ? "with" : "without"} JavaScript`,
    async (stage) => {
      const { page, here } = stage;
      disputed(here);
      here.debate("ask", "t", "codex", "--points");
      await stage.open();
      await page.getByLabel("Your ruling on 1.1").selectOption("side codex");
      await page.getByLabel("another cycle").fill("2");
      await page.getByLabel("Anything to add").fill(`Use ${SECRET}`);
      await stage.go("button", "Sign the rulings");
      await stage.sees("seems to hold");
      await eventually("the refusal was in view", () => stage.isOnScreen("#refusal"));
      await holdsTheRulings(stage, `Use ${SECRET}`);
      await page.getByLabel("Anything to add").fill("Use the usual token.");
      await stage.go("button", "Sign the rulings");
      await stage.sees("Signed as ann.");
      assert.match(here.blocks().at(-1)?.body ?? "", /^- 1\.1 side codex\n[^]*usual token/);
    },
    { javaScriptEnabled },
  );
}

scene("what was typed and chosen outlives a switch of tab and a restart", async (stage) => {
  const { page, here } = stage;
  disputed(here);
  here.debate("ask", "t", "codex", "--points");
  const server = await stage.open();
  await page.getByLabel("Your ruling on 1.1").selectOption("side codex");
  await page.getByLabel("another cycle").fill("2");
  await page.getByLabel("Your guidance").fill("Half a thought");
  await page.getByLabel("Anything to add").pressSequentially("Mind <the> cost.");
  await stage.go("link", "Review");
  await stage.go("link", "Conversation");
  await holdsTheRulings(stage, "Mind <the> cost.");
  await stop(server.child);
  await stage.sees("The server has stopped");
  await page.getByRole("button", { name: "Sign the rulings" }).click();
  await holdsTheRulings(stage, "Mind <the> cost.");
  await stage.open();
  await holdsTheRulings(stage, "Mind <the> cost.");
  assert.equal(await page.getByLabel("Your guidance").inputValue(), "Half a thought");
});

scene("an answer lands on itself, with a confirmation", async (stage) => {
  const { page, here } = stage;
  long(here);
  here.debate("ask", "t", "claude", "How late may it be?");
  await stage.open();
  await page.getByLabel("Your answer").fill("Up to a day.");
  await stage.go("button", "Sign and send");
  await eventually("the answer was in view", async () => (await stage.isOnScreen("#signed")) && stage.isOnScreen("#b10"));
  assert.equal(await page.locator("#signed").innerText(), "Signed as ann.");
  assert.ok((await page.evaluate(() => scrollY)) > 3000);
  await stage.shoot("signed", false);
});
