// @ts-check
// Machines, servers and pages for one test at a time. `browser.rs` sets the environment.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { chromium } from "playwright-core";

const { DEBATE = "", TOOLS, CHROMIUM, SCREENSHOTS } = process.env;
const PATIENCE = 30_000;
const launched = chromium.launch({ executablePath: CHROMIUM });
after(async () => (await launched).close());

/** @typedef {import("node:child_process").ChildProcess} Child */

/** @type {(what: string, holds: () => unknown) => Promise<void>} */
export async function eventually(what, holds) {
  const deadline = Date.now() + PATIENCE;
  while (!(await holds())) {
    assert.ok(Date.now() < deadline, `it never happened that ${what}`);
    await pause(50);
  }
}

/** @type {(child: Child) => Promise<void>} */
export async function stop(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill();
  await once(child, "exit");
}

export class Machine {
  /** @type {Child[]} */
  children = [];

  /** @param {string} home */
  constructor(home) {
    mkdirSync(home);
    this.home = home;
    this.options = { cwd: home, env: { ...process.env, HOME: home, PATH: TOOLS } };
  }

  /** @param {string[]} args */
  debate(...args) {
    return execFileSync(DEBATE, args, { ...this.options, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
  }

  /**
   * A typed move in the debate `t`.
   * @param {string} seat
   * @param {object} move
   */
  speak(seat, move) {
    execFileSync(DEBATE, ["speak", "t", seat], { ...this.options, input: JSON.stringify(move), stdio: "pipe" });
  }

  /** @returns {{ type: string, body: string }[]} */
  blocks(topic = "t") {
    return JSON.parse(this.debate("show", topic, "--json")).blocks;
  }

  /** @param {string[]} args */
  start(...args) {
    const child = spawn(DEBATE, args, { ...this.options, stdio: ["ignore", "pipe", "inherit"] });
    this.children.push(child);
    return child;
  }

  /** @param {string[]} options */
  async serve(...options) {
    const child = this.start("serve", ...options);
    for await (const line of createInterface(child.stdout)) {
      const { origin, search } = new URL(line);
      return { child, at: (/** @type {string} */ path) => origin + path + search };
    }
    throw new Error("the server printed no address");
  }
}

export class Scene {
  directory = mkdtempSync(join(tmpdir(), "scene-"));
  /** @type {Machine[]} */
  machines = [];
  here = this.machine("here");

  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
  }

  /** @param {string} name */
  machine(name) {
    const machine = new Machine(join(this.directory, name));
    this.machines.push(machine);
    return machine;
  }

  /** Serves this machine's store as ann, and opens a page. */
  async open(path = "/d/t") {
    const server = await this.here.serve("--as", "ann");
    await this.page.goto(server.at(path));
    return server;
  }

  /** @param {string | RegExp} text */
  sees(text) {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /**
   * Presses what leads to another page, and waits for that page.
   * @param {"link" | "button"} role
   * @param {string} name
   */
  async go(role, name) {
    const loaded = this.page.waitForEvent("load");
    await this.page.getByRole(role, { name, exact: true }).first().click();
    await loaded;
  }

  /** @param {string} selector */
  isOnScreen(selector) {
    return this.page.locator(selector).evaluate((element) => {
      const { top, height } = element.getBoundingClientRect();
      return height > 0 && top >= 0 && top < innerHeight;
    });
  }

  /** @param {string} name */
  shoot(name, fullPage = true) {
    return this.page.screenshot({ path: `${SCREENSHOTS}/${name}.png`, fullPage });
  }
}

/**
 * A test that also fails if a page throws, breaks its policy, opens a dialog or asks another site for anything.
 * @param {string} name
 * @param {(scene: Scene) => Promise<void>} play
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export function scene(name, play, options) {
  test(name, async () => {
    const context = await (await launched).newContext({ viewport: { width: 1000, height: 860 }, ...options });
    context.setDefaultTimeout(PATIENCE);
    const stage = new Scene(await context.newPage());
    /** @type {string[]} */
    const surprises = [];
    context.on("request", (request) => /^(file:|data:|http:\/\/127\.0\.0\.1:\d+\/.*[?&]token=)/.test(request.url()) || surprises.push(request.url()));
    context.on("dialog", (dialog) => surprises.push(`a ${dialog.type()} dialog`) && dialog.accept());
    context.on("weberror", (error) => surprises.push(error.error().message));
    // Refusals and stopped servers are part of the tests.
    const expected = /status of 422|ERR_CONNECTION|ERR_EMPTY_RESPONSE/;
    context.on("console", (message) => message.type() === "error" && !expected.test(message.text()) && surprises.push(message.text()));
    try {
      await play(stage);
      assert.deepEqual(surprises, []);
    } finally {
      await context.close();
      await Promise.all(stage.machines.flatMap((machine) => machine.children).map(stop));
    }
  });
}
