// @ts-check
// The review `t` of a change to ten files, by claude and codex.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** @typedef {import("./harness.mjs").Machine} Machine */

const EXPORT = `"""Writes the day's orders to a file."""
import csv
import os

from orders import store

COLUMNS = ["id", "customer", "total", "placed_at"]


def rows(day):
    for order in store.placed_on(day):
        yield [order.id, order.customer, order.total, order.placed_at]


def export(day, path):
    # Readers poll for this file.
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        writer.writerows(rows(day))
    return path
`;
const RETRY = `use std::time::Duration;

/// Runs \`work\` until it succeeds.
pub fn retry<T, E>(mut work: impl FnMut() -> Result<T, E>) -> T {
    loop {
        match work() {
            Ok(value) => return value,
            Err(_) => std::thread::sleep(Duration::from_millis(250)),
        }
    }
}
`;
const STATUS = `export async function status(day: string): Promise<string> {
  const response = await fetch(\`/exports/\${day}\`);
  if (!response.ok) throw new Error("no export");
  return response.text();
}
`;
const BEFORE = {
  "orders/export.py": EXPORT,
  "orders/store.py": 'def placed_on(day):\n    return query(f"SELECT * FROM orders WHERE day = {day}")\n',
  "web/status.ts": STATUS,
  "deploy/export.yml": "schedule: 0 2 * * *\ntimeout: 3600\n",
  "scripts/export.sh": '#!/bin/sh\nexec python3 -m orders.export "$(date +%F)"\n',
  "docs/export.md": "# Exports\n\nThey run each night.\n",
  "config.toml": '[export]\nfolder = "/srv/exports"\n',
  "yarn.lock": "old\n",
};
const AFTER = {
  "orders/export.py": EXPORT.replace("    with open", "    if os.path.exists(path):\n        os.remove(path)\n    with open"),
  "web/status.ts": STATUS.replace('  if (!response.ok) throw new Error("no export");\n', "").replace("text()", 'text().then((text) => `<b>${text}</b>`)'),
  "worker/src/retry.rs": RETRY,
  "db/003_exports.sql": "-- One row for each run.\nCREATE TABLE exports (\n  day DATE PRIMARY KEY,\n  rows INTEGER NOT NULL DEFAULT 0\n);\n",
  "deploy/export.yml": "schedule: 0 * * * *\ntimeout: 3600\nretries: 3\n",
  "scripts/export.sh": null,
  "docs/export.md": null,
  "docs/guides/exports.md": BEFORE["docs/export.md"],
  "config.toml": '[export]\nfolder = "/srv/exports"\nkeep_days = 30\n',
  "Dockerfile": 'FROM python:3.13-slim\nCOPY orders /app/orders\nCMD ["python3", "-m", "orders.export", "--folder", "/srv/exports", "--keep-days", "30", "--log-format", "json", "--verbose"]\n',
  "yarn.lock": "new\n",
};

/** @type {(machine: Machine, ...args: string[]) => void} */
function git(machine, ...args) {
  execFileSync("git", ["-c", "user.name=ann", "-c", "user.email=ann@debate.invalid", ...args], { ...machine.options, stdio: "pipe" });
}

/** @type {(machine: Machine, files: Record<string, string | null>) => void} A file with no text is removed. */
export function commit(machine, files) {
  for (const [name, text] of Object.entries(files)) {
    const path = join(machine.options.cwd, name);
    mkdirSync(dirname(path), { recursive: true });
    if (text === null) rmSync(path);
    else writeFileSync(path, text);
  }
  git(machine, "add", "--all");
  git(machine, "commit", "--message", "Export every hour");
}

/** @type {(machine: Machine) => void} Moves the machine into a project, on a branch that has changed nothing yet. */
export function branched(machine) {
  machine.options.cwd = join(machine.home, "project");
  mkdirSync(machine.options.cwd);
  git(machine, "init", "--initial-branch=main");
  commit(machine, BEFORE);
  git(machine, "switch", "--create", "hourly");
}

/** @type {(severity: string, title: string, why: string, fix: string, path: string, line: number | null, quote: string) => object} */
export const finding = (severity, title, why, fix, path, line, quote) => ({ severity, title, why, fix, cites: [{ path, line, quote }] });

/** @type {(machine: Machine) => void} 3.1 is agreed, 3.2 disputed, 3.3 dismissed, 3.4 outside the diff, and 3.5 on removed code. */
export function reviewed(machine) {
  branched(machine);
  commit(machine, AFTER);
  machine.debate("init", "t", "claude", "codex", "Export orders every hour", "--diff");
  machine.speak("claude", {
    move: "post",
    position: "Not yet: a failed export now loses the last good file.",
    points: [
      finding("critical", "A failed export wipes out the last good one", "The old file is removed before the new one exists, so readers find nothing.", "Write to a temporary file, and call `os.replace` once it is complete.", "orders/export.py", 17, "if os.path.exists(path):\n    os.remove(path)"),
      finding("major", "`retry` never gives up", "An error that cannot pass keeps the worker busy for ever.", "Take a limit, and return the last error.", "worker/src/retry.rs", 8, "Err(_) =>"),
      finding("minor", "Runs can overlap", "The timeout is as long as the interval.", "Lower the timeout.", "deploy/export.yml", 1, "schedule: 0 * * * *"),
      finding("major", "The day goes into the query unescaped", "The status page now lets a user choose it.", "Bind it as a parameter.", "orders/store.py", 2, "return query("),
      finding("minor", "An error page is shown as the status", "The check of the response is gone.", "Keep it.", "web/status.ts", null, "if (!response.ok)"),
    ],
  });
  machine.speak("codex", { move: "post", position: "The schedule is fine, and the export needs care." });
  const replies = ["3.1", "3.3", "3.4", "3.5"].map((point) => ({ point, verdict: "agree" }));
  machine.speak("codex", { move: "post", replies: [...replies, { point: "3.2", verdict: "dispute", note: "The job's `timeout` ends it after an hour." }] });
  machine.speak("claude", { move: "post", replies: [{ point: "3.2", verdict: "comment", note: "By then the next run has started." }] });
  machine.speak("codex", { move: "post", text: "I could not run the migration." });
  machine.debate("resolve", "t", "--as=ann", "--dismiss=3.3", "-m", "The scheduler skips a run while one is going.");
}

/** @type {(machine: Machine) => void} Revision 2 removes the code of 3.1, and moves that of 3.2 down a line. */
export function revised(machine) {
  commit(machine, {
    "orders/export.py": EXPORT.replace("open(path,", 'open(path + ".new",').replace("    return path", '    os.replace(path + ".new", path)\n    return path'),
    "worker/src/retry.rs": `//! Retries.\n${RETRY}`,
  });
  machine.debate("init", "t", "claude", "codex", "--diff");
}
