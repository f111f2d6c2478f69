// @ts-check
// For the benchmark: prints the milliseconds from asking for the given page until its first finding is drawn.
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
await page.goto(process.argv[2]);
const milliseconds = await page.locator(".file .finding").evaluate(async (finding) => {
  finding.scrollIntoView();
  // The second callback comes once the first frame is done.
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now();
});
console.log(String(milliseconds));
await browser.close();
