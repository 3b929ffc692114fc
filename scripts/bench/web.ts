/** The web server's memory with 50 agents, and how soon a change in one is on the page in Chromium. */
import { TextLineStream } from "@std/streams/text-line-stream";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { LocalSessions } from "../../lib/client/local_sessions.ts";
import type { Session } from "../../lib/client/session.ts";
import { pause } from "../../lib/wait.ts";
import { type Figures, quantile } from "./figures.ts";

const SESSIONS = 50;
const REPL = `while printf 'ready> '; read -r line; do echo "said $line"; done`;
const PROMPT_PATTERN = "ready> $";

/** Notes when each reply is first in a frame of the page. */
const STOPWATCH = `{
  globalThis.shownAt = {};
  new MutationObserver(() => {
    const words = document.body.textContent.match(/said w\\d+w/g) ?? [];
    requestAnimationFrame(() => words.forEach((word) => shownAt[word] ??= Date.now()));
  }).observe(document.body, { subtree: true, childList: true, characterData: true });
}`;

export async function webFigures(
  [program, ...prefix]: string[],
  scratch: string,
): Promise<Figures> {
  await using stack = new AsyncDisposableStack();
  const dataDir = join(scratch, "web");
  const server = new Deno.Command(program, {
    args: [...prefix, "web", "--port", "0", "--json", "--data-dir", dataDir],
    stdout: "piped",
  }).spawn();
  stack.use(server);
  const lines = server.stdout.pipeThrough(new TextDecoderStream()).pipeThrough(
    new TextLineStream(),
  );
  const { url, origin, token } = JSON.parse((await lines.getReader().read()).value!);

  const sessions: Session[] = [];
  for (let count = 0; count < SESSIONS; count++) {
    const response = await fetch(`${origin}/api/sessions`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}` },
      body: JSON.stringify({ command: ["sh", "-c", REPL], promptPattern: PROMPT_PATTERN }),
    });
    const { name, error } = await response.json();
    if (error) throw new Error(error);
    const session = await new LocalSessions(dataDir).open(name);
    sessions.push(stack.adopt(session, async () => void await session.stop()));
  }

  const executablePath = Deno.env.get("CHROMIUM") ?? "/usr/bin/chromium";
  const browser = stack.use(await chromium.launch({ executablePath }));
  const page = await browser.newPage();
  await page.goto(url);
  await page.locator(".rows li").nth(SESSIONS - 1).waitFor();
  const onFleet = await delays(page, sessions, 0);
  await page.locator(".rows a").first().click();
  await page.locator(".turn").waitFor();
  const inConversation = await delays(page, Array(20).fill(sessions[0]), SESSIONS);
  await page.getByRole("link", { name: "Terminal", exact: true }).click();
  await page.locator(".xterm-rows", { hasText: "ready>" }).waitFor();

  const status = Deno.readTextFileSync(`/proc/${server.pid}/status`);
  return {
    "web server: peak MB": Number(/VmHWM:\s*(\d+)/.exec(status)![1]) / 1024,
    "change to page, fleet, p50 ms": quantile(onFleet, 0.5),
    "change to page, fleet, slowest ms": Math.max(...onFleet),
    "change to page, conversation, p50 ms": quantile(inConversation, 0.5),
    "change to page, conversation, slowest ms": Math.max(...inConversation),
  };
}

/** For each session in turn, the time from the logging of a turn's end to its reply on the page. */
async function delays(page: Page, sessions: Session[], first: number): Promise<number[]> {
  await page.evaluate(STOPWATCH);
  const found = [];
  for (const [index, session] of sessions.entries()) {
    const word = `w${first + index}w`;
    const { at } = await (await session.prompt(word)).ended;
    const shown = await page.waitForFunction(
      (key) => (globalThis as unknown as { shownAt: Record<string, number> }).shownAt[key],
      `said ${word}`,
    );
    found.push(await shown.jsonValue() - at);
    await pause(20);
  }
  return found;
}
