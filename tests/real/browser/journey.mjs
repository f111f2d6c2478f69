// @ts-check
// From the README's commands, with no `--user` and no invitation. Only the agents' replies are scripted.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scene } from "./harness.mjs";

/** @type {(alert: string) => object} */
const summary = (alert) => ({
  move: "summarize",
  summary: {
    decision: "Run the export from cron, under `flock`.",
    because: ["The next night is retry enough.", alert],
    rejected: [{ option: "A queue", why: "It is one more service to run." }],
    next_steps: ["Wrap the job in `flock`."],
  },
});

const REPLIES = {
  claude: [
    {
      move: "post",
      position: "A queue, with one worker.",
      points: [
        { severity: "major", title: "Cron never retries a failed export", why: "One failure costs a day of data." },
        { severity: "major", title: "Runs overlap", why: "An export takes 40 minutes." },
      ],
    },
    { move: "ask", text: "How late may an export be?" },
    { move: "post", position: "Cron, with a lock and an alert." },
    summary("A failed run sends an email."),
    summary("A failed run pages the on-call engineer."),
  ],
  codex: [
    {
      move: "post",
      position: "Cron, under `flock`.",
      replies: [
        { point: "1.1", verdict: "dispute", note: "The next night is retry enough." },
        { point: "1.2", verdict: "agree", note: "A lock stops it." },
      ],
    },
    { move: "post", text: "Nothing to add." },
    { move: "accept" },
    { move: "accept" },
  ],
};

/** @type {(directory: string, seat: string, replies: object[]) => string} The option for a seat that keeps each prompt. */
function scripted(directory, seat, replies) {
  const path = join(directory, seat);
  replies.forEach((reply, call) => writeFileSync(`${path}.reply.${call}`, JSON.stringify(reply)));
  writeFileSync(path, 'n=0; while [ -e "$0.prompt.$n" ]; do n=$((n + 1)); done; cat > "$0.prompt.$n"; cat "$0.reply.$n"');
  return `--seat=${seat}=cmd:sh ${path}`;
}

scene("the owner answers, steers, rules and reviews", async (stage) => {
  const { page, here, directory } = stage;
  const title = "Should the nightly exports use a queue or cron?";
  const seats = Object.entries(REPLIES).map(([seat, replies]) => scripted(directory, seat, replies));
  await once(here.start("run", title, "--topic", "scheduler", ...seats), "exit");
  here.debate("config", "user", "alice");
  await page.goto((await here.serve()).at("/"));
  await stage.sees("How late may an export be?");
  await stage.shoot("inbox", false);
  await Promise.all([page.waitForEvent("load"), page.locator(".rows a").first().click()]);

  await page.getByLabel("Your answer").fill("Up to a day.");
  await stage.shoot("question", false);
  await stage.go("button", "Sign and send");
  await stage.sees("Signed as alice.");

  await page.getByLabel("Your guidance").fill("We will not run a broker.");
  await stage.go("button", "Sign and steer");
  assert.match(await page.locator("#signed + .turn").innerText(), /^alice\s+steer[^]*We will not run a broker\./);

  await page.getByLabel("Your ruling on 1.1").selectOption("side claude");
  await stage.go("button", "Sign the rulings");
  await page.getByText("Rule on a point that is not open").click();
  await page.getByLabel("Your ruling on 1.1").selectOption("side codex");
  await stage.shoot("ruling");
  await stage.go("button", "Sign the rulings");

  here.debate("run", "--resume", "scheduler");
  for (const prompt of ["claude.prompt.2", "codex.prompt.1"]) {
    assert.match(readFileSync(join(directory, prompt), "utf8"), /We will not run a broker\./);
  }
  await stage.go("link", "Review");
  await page.getByText("Source, to comment on a line").click();
  await page.locator("summary", { hasText: "sends an email" }).click();
  await page.keyboard.type("Nobody reads that mailbox.");
  await stage.go("button", "Request changes");
  await stage.go("link", "debate");
  await stage.sees("debate run --resume scheduler");

  here.debate("run", "--resume", "scheduler");
  await stage.sees("The conclusion waits for alice.");
  await Promise.all([page.waitForEvent("load"), page.locator(".rows a").first().click()]);
  await stage.sees("pages the on-call engineer");
  await stage.shoot("review");
  await stage.go("button", "Approve");
  await stage.go("link", "Conversation");
  await stage.sees("Approved by alice.");
  await stage.shoot("conversation", false);

  const written = here.debate("doc", "scheduler");
  for (const part of ["Up to a day.", "We will not run a broker.", "the user sided with codex", "on-call", "Approved by alice"]) {
    assert.ok(written.includes(part), part);
  }
  assert.doesNotMatch(written, /relayed/);
  assert.ok(!existsSync(join(directory, "claude.prompt.5")), "no reply was refused");
  here.debate("verify", "scheduler");
});
