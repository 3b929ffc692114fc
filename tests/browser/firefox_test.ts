/**
 * The main ways through the page, in Debian's Firefox or the one that `FIREFOX` names. Puppeteer
 * drives it over WebDriver BiDi, since Playwright needs commands that a stock Firefox lacks.
 */
import { assertEquals } from "@std/assert";
import puppeteer from "puppeteer-core";
import { command, flow, human } from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { withAgents } from "../web/server.ts";

/** Firefox has its own errands on the network. With no name resolved, it reaches only loopback. */
const ONLY_LOOPBACK = { "network.dns.disabled": true, "network.proxy.type": 0 };

e2e("an agent and a run are seen through in Firefox", async (box) => {
  const { web, logged } = await withAgents(box);
  await using browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: Deno.env.get("FIREFOX") ?? "/usr/bin/firefox-esr",
    extraPrefsFirefox: ONLY_LOOPBACK,
    env: { HOME: box.dir, PATH: box.env.PATH },
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  const pressable = "(self::button or self::a or self::summary) and not(@aria-disabled='true')";
  const press = (words) =>
    page.locator(`::-p-xpath(//*[${pressable} and normalize-space()="${words}"])`).click();
  const fill = (selector, text) => page.locator(selector).fill(text);
  const shows = (selector, text) =>
    page.waitForFunction(
      (selector, text) =>
        [...document.querySelectorAll(selector)].some(({ innerText }) => innerText.includes(text)),
      {},
      selector,
      text,
    );
  await page.goto(`${web.origin}/#token=${web.token}`);

  await press("New agent");
  await fill("[name=cwd]", "~/repo");
  await fill("[name=prompt]", "mock-run made.txt");
  await fill("[name=name]", "fix");
  await press("Start");
  await press("Yes");
  await shows(".markdown", "The tool has answered.");
  assertEquals(logged("chose"), ["Yes"]);
  await fill(".prompt textarea", "mock-say again");
  await press("Send");
  await shows(".markdown strong", "again");
  await press("Changes");
  await shows("main", "1 file changed");
  await press("Terminal");
  await shows(".xterm-rows", "again.");

  flow(box, [human("ask"), command("ship", "true", { dependsOn: ["ask"] })]);
  await page.locator(".brand").click();
  await press("Start a run");
  await fill("[name=file]", "r.json");
  await press("Read it");
  await press("Start the run");
  await shows("h2", "Steps");
  await press("yes");
  await shows(".heading", "succeeded");
  assertEquals(faults, []);
});
