/** `deno task picture:web`: takes the README's picture of the fleet, with scripted agents in it. */
import { dirname, join } from "node:path";
import { ROOT, Sandbox } from "../support/sandbox.ts";
import { withAgents } from "../web/server.ts";
import { launch, openPage } from "./browser.ts";

await using box = new Sandbox();
const { web, start } = await withAgents(box);
const send = (name, text, query = "") => web.ok(`/sessions/${name}/turns${query}`, { text });

box.write("repo/login.ts", "const timeoutMs = 500;");
box.write("repo/login.ts.new", "const timeoutMs = 5000;");
await start("login-bug", { prompt: "mock-edit login.ts" });
for (
  const [name, reply] of [
    ["docs", "The manual now covers the new flag."],
    ["upgrade", "Three packages are out of date."],
  ]
) {
  await start(name, { cwd: dirname(box.write(`${name}/reply`, reply)) });
  await send(name, "mock-cat reply", "?wait=true");
}
await send(
  "upgrade",
  "Upgrade them one at a time, and run the whole test suite after each. mock-stall on",
);

await using browser = await launch();
const { page } = await openPage(browser, web, "desk");
await page.getByText("working").waitFor();
await page.getByRole("button", { name: "Yes", exact: true }).click({ trial: true });
await page.mouse.move(0, 0);
const { y, height } = await page.getByRole("list", { name: "Sessions" }).boundingBox();
const clip = { x: 100, y: 0, width: 1000, height: y + height + 16 };
// The sandbox is the agent's home, and its random name would only distract.
await page.locator(".patch span").evaluateAll((lines, home) => {
  for (const line of lines) line.textContent = line.textContent.replace(home, "~");
}, box.dir);
await page.screenshot({ path: join(ROOT, "docs/web.png"), fullPage: true, clip });
