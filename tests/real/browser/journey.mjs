// @ts-check
// Usage: node browser.mjs URL DEBATE CHROMIUM SCREENSHOTS, in the environment of the agents' machine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [url, program, executablePath, screenshots] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1000, height: 860 } });

/** @type {(...args: string[]) => string} */
const debate = (...args) => execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
/** @type {(text: string) => Promise<void>} */
const sees = (text) => page.getByText(text).first().waitFor();
/** @type {(role: "link" | "button", name: string) => Promise<void>} */
const press = (role, name) => page.getByRole(role, { name, exact: true }).first().press("Enter");
/** @type {(name: string, fullPage?: boolean) => Promise<unknown>} */
const shoot = (name, fullPage = true) => page.screenshot({ path: `${screenshots}/${name}.png`, fullPage });

/** @type {string[]} */
const surprises = [];
page.on("request", (request) => /^(file|data):/.test(request.url()) || request.url().startsWith(new URL(url).origin + "/") || surprises.push(request.url()));
page.on("dialog", (dialog) => surprises.push(dialog.message()));
page.on("pageerror", (error) => surprises.push(error.message));
page.on("console", (message) => message.type() === "error" && surprises.push(message.text()));

async function aLiveTurnStaysTextAndAQuestionIsAnswered() {
  const topic = "hostile-b-title-b";
  await press("link", "Hostile <b>title</b>");
  await sees("Nobody has spoken yet");
  debate("post", topic, "claude", "<script>alert(1)</script>\n\n<img src=x onerror=alert(2)> ![p](http://127.0.0.1:1/p.png) [q](javascript:alert(3))");
  await sees("<script>alert(1)</script>");
  assert.equal(await page.locator("main script, main img, main b, .turn a").count(), 0);
  debate("ask", topic, "codex", "How late may it be?");
  await page.getByLabel("Your answer").fill("Up to a day.");
  debate("review", topic, "--as", "claude", "--request", "bob");
  await sees("invitation of bob");
  await press("button", "Sign and send");
  await sees("answer to q2");
  assert.match(debate("show", topic), /via=ann-->\nUp to a day\./);
}

async function aTieIsResolvedAndAConclusionReviewed() {
  const topic = "queue-or-cron";
  await press("link", "debate");
  await press("link", "Queue or cron");
  await page.getByRole("combobox").selectOption("side claude");
  await shoot("question", false);
  await press("button", "Sign and send");
  await sees("answer to q7");
  await press("link", "Review");
  debate("summarize", topic, "claude", process.env.FIRST_SUMMARY ?? "");
  debate("accept", topic, "codex");
  await sees("Your review of #9");
  await press("link", "Comment on line 3");
  await page.keyboard.type("Nobody reads that mailbox.");
  await press("button", "Request changes");
  await sees("changes requested on #9, line 3");
  debate("summarize", topic, "claude", process.env.SECOND_SUMMARY ?? "");
  debate("accept", topic, "codex");
  await sees("Your review of #12");
  assert.match(await page.locator("ins").first().innerText(), /pages/);
  await shoot("review");
  await press("button", "Approve");
  await sees("Approved by ann");
  await press("link", "Conversation");
  await sees("Nightly exports");
  await shoot("conversation", false);
}

async function itFitsAPhoneInTheDark() {
  await page.setViewportSize({ width: 360, height: 1400 });
  await page.emulateMedia({ colorScheme: "dark" });
  for (const view of ["Conversation", "Review", "debate"]) {
    await Promise.all([page.waitForEvent("load"), press("link", view)]);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), view);
    await shoot(`phone-${view.toLowerCase()}`, false);
  }
  await page.getByRole("searchbox").fill("MAILBOX");
  await page.keyboard.press("Enter");
  await sees("Nobody reads that mailbox.");
}

async function theExportStandsAlone() {
  writeFileSync("export.html", debate("export", "queue-or-cron", "--format", "html"));
  await page.goto(pathToFileURL("export.html").href);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(17, 20, 25)");
}

try {
  await page.goto(url);
  await sees("How should it be settled?");
  await shoot("inbox", false);
  await aLiveTurnStaysTextAndAQuestionIsAnswered();
  await aTieIsResolvedAndAConclusionReviewed();
  await itFitsAPhoneInTheDark();
  await theExportStandsAlone();
  assert.deepEqual(surprises, []);
} finally {
  await browser.close();
}
