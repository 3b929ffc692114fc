/** The main ways through the page, in Debian's Firefox or the one that `FIREFOX` names. */
import { assertEquals } from "@std/assert";
import { firefox } from "playwright-core";
import { command, flow, human } from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { withAgents } from "../web/server.ts";

/** Firefox has its own errands on the network. With no name resolved, it reaches only loopback. */
const ONLY_LOOPBACK = { "network.dns.disabled": true, "network.proxy.type": 0 };

e2e("an agent and a run are seen through in Firefox", async (box) => {
  const { web, logged } = await withAgents(box);
  // This channel drives a stock Firefox, over WebDriver BiDi.
  await using browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath: Deno.env.get("FIREFOX") ?? "/usr/bin/firefox-esr",
    firefoxUserPrefs: ONLY_LOOPBACK,
    env: { HOME: box.dir, PATH: box.env.PATH },
  });
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  const button = (name) => page.getByRole("button", { name, exact: true });
  const link = (name) => page.getByRole("link", { name, exact: true }).first();
  const shows = (text) => page.getByText(text).first().waitFor();
  await page.goto(`${web.origin}/#token=${web.token}`);

  await link("New agent").click();
  await page.getByLabel("Directory").fill("~/repo");
  await page.getByLabel("First prompt").fill("mock-run made.txt");
  await page.getByLabel("Name").fill("fix");
  await button("Start").click();
  await button("Yes").click();
  await shows("The tool has answered.");
  assertEquals(logged("chose"), ["Yes"]);
  await page.getByLabel("Prompt").fill("mock-say again");
  await button("Send").click();
  await page.locator(".markdown strong", { hasText: "again" }).waitFor();
  await link("Changes").click();
  await shows("made.txt");
  await link("Terminal").click();
  await page.locator(".xterm-rows", { hasText: "The word is again" }).waitFor();

  flow(box, [human("ask"), command("ship", "true", { dependsOn: ["ask"] })]);
  await page.locator(".brand").click();
  await page.getByText("Start a run", { exact: true }).click();
  await page.getByLabel("Flow file").fill("r.json");
  await button("Read it").click();
  await button("Start the run").click();
  await button("yes").click();
  await page.locator(".heading").getByText("succeeded").waitFor();
  assertEquals(faults, []);
});
