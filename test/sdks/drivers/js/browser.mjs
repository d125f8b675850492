// Passes steps on to a page in headless Chromium or, given a module's path, prints what that logs there.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const { SDS_TEST_CHROMIUM, SDS_TEST_PAGE, SDS_TEST_SPKI } = process.env;
const browser = await chromium.launch({
  executablePath: SDS_TEST_CHROMIUM,
  args: [
    `--ignore-certificate-errors-spki-list=${SDS_TEST_SPKI}`, // trusts the test's own certificate, and no other
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--enable-precise-memory-info",
    "--js-flags=--expose-gc",
    "--disable-quic",
  ],
});
try {
  const page = await browser.newPage();
  await page.goto(SDS_TEST_PAGE);
  if (process.argv[2]) {
    page.on("console", (message) => message.type() === "log" && console.log(message.text()));
    await page.evaluate((path) => import(path).then(() => {}), process.argv[2]);
  } else {
    for await (const line of createInterface({ input: process.stdin })) {
      console.log(await page.evaluate(async (step) => (await import("/steps.mjs")).run(step), line));
    }
  }
} finally {
  await browser.close();
}
