// @ts-check
// The debate `t` between claude and codex, at the stages that the tests start from.

/** @typedef {import("./harness.mjs").Machine} Machine */

/** @type {(machine: Machine, ...options: string[]) => void} */
export function begun(machine, ...options) {
  const brief = "Nightly exports take 40 minutes and sometimes overlap. Pick a scheduler.";
  machine.debate("init", "t", "claude", "codex", brief, "--user=ann", ...options);
}

/** @type {(machine: Machine, turns?: number) => void} Many screens long. */
export function long(machine, turns = 8) {
  begun(machine);
  for (let turn = 1; turn <= turns; turn++) {
    const code = `\`\`\`\n${"a long line of code; ".repeat(20)}\n\`\`\``;
    machine.debate("post", "t", turn % 2 ? "claude" : "codex", `Turn ${turn}.\n\n${code}\n\n${"More of it.\n\n".repeat(20)}`);
  }
}

/** @type {(machine: Machine) => void} The points 1.1 and 2.1 are open and disputed, and 1.2 is agreed. */
export function disputed(machine) {
  begun(machine, "--mode=deliberate");
  machine.speak("claude", {
    move: "post",
    position: "A queue, with one worker.",
    points: [
      { severity: "major", title: "Cron never retries a failed export", why: "One failure costs a day of data.", fix: "Retry three times." },
      { severity: "major", title: "Runs overlap", why: "An export takes 40 minutes." },
    ],
  });
  machine.speak("codex", {
    move: "post",
    position: "Cron, under `flock`.",
    points: [{ severity: "major", title: "A broker is one more service", why: "Somebody must keep it alive." }],
    replies: [
      { point: "1.1", verdict: "dispute", note: "The next night is retry enough." },
      { point: "1.2", verdict: "agree", note: "A lock stops it." },
    ],
  });
  machine.speak("claude", { move: "post", replies: [{ point: "2.1", verdict: "dispute", note: "We run Redis already." }] });
}

export const FIRST = "## Use **cron**\nKeep exports for 7 days.\nA failed run sends an email.\nThe lock is `flock`.";
export const SECOND = "## Use **cron**\nThe job has a timeout.\nKeep exports for 30 days.\nA failed run pages the on-call engineer.\nThe lock is `flock`.";

/** @type {(machine: Machine) => void} The conclusion is `FIRST`, in block 3. */
export function concluded(machine) {
  long(machine, 2);
  machine.debate("decide", "t", "claude", FIRST);
}

/** @type {(machine: Machine) => void} After a reopening, `SECOND` is the conclusion. */
export function revised(machine) {
  machine.debate("post", "t", "claude", "I will revise it.");
  machine.debate("post", "t", "codex", "Go on.");
  machine.debate("decide", "t", "claude", SECOND);
}
