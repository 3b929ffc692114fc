/** How soon the page shows a diff of 500 files, beside one that is empty. */
import { TextLineStream } from "@std/streams/text-line-stream";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { git } from "../../lib/git/git.ts";
import { type Figures, quantile } from "./figures.ts";

const FILES = 500, LINES = 100, LOADS = 9;
const SHELL = `while printf 'ask> '; read -r line; do eval "$line"; done`;

export async function reviewFigures(
  [program, ...prefix]: string[],
  scratch: string,
): Promise<Figures> {
  await using stack = new AsyncDisposableStack();
  const [dataDir, repository] = [join(scratch, "review"), join(scratch, "reviewed")];
  Deno.mkdirSync(repository, { recursive: true });
  for (let file = 0; file < FILES; file++) {
    const lines = Array.from({ length: LINES }, (_, at) => `export const n${at} = ${file};\n`);
    Deno.writeTextFileSync(join(repository, `${file}.ts`), lines.join(""));
  }
  await git(repository, ["init", "--quiet"]);
  await git(repository, ["add", "."]);
  await git(repository, ["-c", "user.name=b", "-c", "user.email=b@b", "commit", "-qm", "Start"]);
  const agent = { promptPattern: "ask> $" };
  const session = await new LocalSessions(dataDir)
    .start({ name: "a", cwd: repository, command: ["sh", "-c", SHELL], agent });
  stack.defer(async () => void await session.stop());
  for (const prompt of ["true", "sed -i.old 's/n.0 = /& 1 + /' *.ts; rm *.old"]) {
    await (await session.prompt(prompt)).ended;
  }

  const server = new Deno.Command(program, {
    args: [...prefix, "web", "--port", "0", "--json", "--data-dir", dataDir],
    stdout: "piped",
  }).spawn();
  stack.use(server);
  const lines = server.stdout.pipeThrough(new TextDecoderStream()).pipeThrough(
    new TextLineStream(),
  );
  const { url, origin } = JSON.parse((await lines.getReader().read()).value!);
  const executablePath = Deno.env.get("CHROMIUM") ?? "/usr/bin/chromium";
  const page = await stack.use(await chromium.launch({ executablePath })).newPage();
  await page.goto(url);
  await page.locator(".rows li").waitFor();

  const empty = [], full = [];
  for (let load = 0; load < LOADS; load++) {
    empty.push(await timeToShow(page, origin, 1, "No files changed"));
    full.push(await timeToShow(page, origin, 2, `${FILES} files changed`));
  }
  // The work was done: the last file is there, with its nine changes.
  await page.getByLabel("Find a file").fill(`${FILES - 1}`);
  await page.locator("summary").click();
  await page.locator(".added .hljs-keyword", { hasText: "const" }).nth(8).waitFor();
  return {
    "diff of no files, first shown, ms": quantile(empty, 0.5),
    "diff of 500 files, first shown, ms": quantile(full, 0.5),
    "diff of 500 files, times the empty one": quantile(full, 0.5) / quantile(empty, 0.5),
  };
}

/** From the start of a fresh load of the page to the frame that has `text`. */
async function timeToShow(page: Page, origin: string, turn: number, text: string): Promise<number> {
  await page.goto("about:blank");
  await page.goto(`${origin}/#/sessions/a/changes/${turn}`, { waitUntil: "commit" });
  const shown = `document.body?.textContent.includes(${JSON.stringify(text)})`;
  // The page's policy forbids the `eval` with which Playwright would wait for a text.
  return await page.evaluate(`new Promise((resolve) => {
    const look = () => ${shown} ? resolve(performance.now()) : requestAnimationFrame(look);
    look();
  })`);
}
