/** The web server's memory with 50 agents, and how soon a change in one is on the page in Chromium. */
import { TextLineStream } from "@std/streams/text-line-stream";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import type { Session } from "../../lib/client/session.ts";
import { writeRecord } from "../../lib/store/record.ts";
import { TurnLog } from "../../lib/store/turn_log.ts";
import { pause } from "../../lib/wait.ts";
import { type Figures, quantile } from "./figures.ts";

const SESSIONS = 50;
const LONG_TURNS = 2000;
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

  const [empty, long] = await firstShowings(page, origin, dataDir);

  const status = Deno.readTextFileSync(`/proc/${server.pid}/status`);
  return {
    "web server: peak MB": Number(/VmHWM:\s*(\d+)/.exec(status)![1]) / 1024,
    "change to page, fleet, p50 ms": quantile(onFleet, 0.5),
    "change to page, fleet, slowest ms": Math.max(...onFleet),
    "change to page, conversation, p50 ms": quantile(inConversation, 0.5),
    "change to page, conversation, slowest ms": Math.max(...inConversation),
    "conversation first shown, empty ms": empty,
    "conversation of 2,000 turns, times an empty one": long / empty,
  };
}

/** The median time from loading the page to seeing the end of an empty conversation, and a long one. */
async function firstShowings(page: Page, origin: string, dataDir: string): Promise<number[]> {
  const cases = [
    { name: "empty", turns: 0, end: "No turns yet", times: [] as number[] },
    { name: "long", turns: LONG_TURNS, end: `End of ${LONG_TURNS}.`, times: [] as number[] },
  ];
  for (const { name, turns } of cases) logTurns(join(dataDir, "sessions", name), name, turns);
  for (let round = 0; round < 7; round++) {
    for (const { name, end, times } of cases) {
      await page.goto("about:blank");
      await page.goto(`${origin}/#/sessions/${name}`, { waitUntil: "commit" });
      const shown = await page.waitForFunction((words) => {
        const { document } = globalThis as unknown as {
          document: { body?: { textContent: string } };
        };
        return document.body?.textContent.includes(words) && performance.now();
      }, end);
      times.push(Number(await shown.jsonValue()));
    }
  }
  return cases.map(({ times }) => quantile(times, 0.5));
}

/** Makes a session whose log has so many turns, each with a tool call and some paragraphs. */
function logTurns(dir: string, name: string, turns: number): void {
  Deno.mkdirSync(dir, { recursive: true });
  const common = { command: ["agent"], cwd: dir };
  const record = { id: name, name, epoch: 1, socket: "", agent: "claude", step: false };
  writeRecord(dir, { ...common, ...record, startedAt: Date.now() });
  const log = new TurnLog(dir, { ...common, session: name, agent: {} }, false);
  for (let number = 1; number <= turns; number++) {
    const turn = `turn-${number}`;
    const reply = `${
      "Some **words** about `code`, and more of them.\n\n".repeat(10)
    }End of ${number}.`;
    const call = { id: turn, name: "Bash", input: { command: "ls" }, output: "file\n".repeat(50) };
    log.append({ type: "prompt", turn, text: `prompt ${number}`, by: "caller" }, { number });
    log.append({ type: "turn", turn, state: "submitted" });
    log.append({ type: "tool", turn, status: "completed", ...call });
    log.append({ type: "end", turn, result: "finished", reply, source: "exact" });
  }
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
