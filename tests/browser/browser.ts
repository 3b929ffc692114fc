/** Debian's Chromium, or the one that `CHROMIUM` names, on a page of `relaykit web`. */
import { assertEquals } from "@std/assert";
import axe from "axe-core";
import { join } from "node:path";
import { chromium } from "playwright-core";

/** A phone in the dark, and a desk in the light. `check` looks at each in both schemes. */
export const DEVICES = {
  phone: {
    viewport: { width: 390, height: 780 },
    deviceScaleFactor: 2,
    isMobile: true,
    hasTouch: true,
    colorScheme: "dark",
  },
  desk: { viewport: { width: 1200, height: 760 }, colorScheme: "light" },
};

/** Starts Chromium, which can resolve no name and so reaches nothing but loopback. */
export async function launch() {
  return await chromium.launch({
    executablePath: Deno.env.get("CHROMIUM") ?? "/usr/bin/chromium",
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
  });
}

/** Opens the address that `web` printed. Whatever goes wrong in the page fails the next `check`. */
export async function openPage(browser, web, device) {
  const context = await browser.newContext(DEVICES[device]);
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    if (/Content Security Policy/.test(message.text())) faults.push(message.text());
  });
  const checkAddress = (url) => {
    const { port, pathname, search } = new URL(url);
    if (port !== web.port || (pathname + search).includes(web.token)) faults.push(`fetched ${url}`);
  };
  page.on("request", (request) => checkAddress(request.url()));
  page.on("websocket", (socket) => checkAddress(socket.url()));
  await page.goto(`${web.origin}/#token=${web.token}`);

  /** Runs axe, and with `SCREENSHOTS=DIR` keeps a picture. */
  async function check(name) {
    const directory = Deno.env.get("SCREENSHOTS");
    if (directory) await page.screenshot({ path: join(directory, `${name}-${device}.png`) });
    if (directory && device === "phone") await keepLargeType(page, join(directory, name));
    if (await page.evaluate("typeof axe") === "undefined") await page.evaluate(axe.source);
    const own = DEVICES[device].colorScheme;
    const found = await violations(page, {});
    await page.emulateMedia({ colorScheme: own === "dark" ? "light" : "dark" });
    found.push(...await violations(page, { runOnly: ["color-contrast"] }));
    await page.emulateMedia({ colorScheme: own });
    assertEquals([...faults, ...found], [], name);
    const width = await page.evaluate("document.documentElement.scrollWidth");
    assertEquals(width, DEVICES[device].viewport.width, `${name} scrolls sideways`);
  }
  return { page, check };
}

/** Pictures of the page on a narrow phone with large type, in both schemes. */
async function keepLargeType(page, stem) {
  const { viewport, colorScheme } = DEVICES.phone;
  await page.setViewportSize({ ...viewport, width: 360 });
  await page.evaluate('document.documentElement.style.fontSize = "140%"');
  for (const scheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme: scheme });
    await page.screenshot({ path: `${stem}-large-${scheme}.png` });
  }
  await page.evaluate('document.documentElement.style.fontSize = ""');
  await page.setViewportSize(viewport);
  await page.emulateMedia({ colorScheme });
}

async function violations(page, options) {
  // Preloading would have axe fetch the style sheet and inject it, against the page's policy.
  const all = JSON.stringify({ ...options, preload: false, resultTypes: ["violations"] });
  const { violations } = await page.evaluate(`axe.run(${all})`);
  return violations.filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes: [node] }) => `${id}: ${node.html} ${node.failureSummary}`);
}
