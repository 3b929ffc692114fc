/** A sandbox with the scripted agent as its default, a notify command, and a repository `shop`. */
import { assertEquals } from "@std/assert";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { e2e } from "./sandbox.ts";
import { textOf } from "./until.ts";

/** Makes `dir` a repository with one commit. Gives a function that runs `git` there. */
export async function repository(box, dir) {
  const git = async (...args) => {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    const command = box.program(["git", ...identity, ...args], { cwd: dir });
    assertEquals(await command.exit(), 0, command.stderr);
    return command.stdout;
  };
  Deno.mkdirSync(dir, { recursive: true });
  Deno.writeTextFileSync(`${dir}/tracked`, "one\n");
  await git("init", "--quiet", "--initial-branch=main");
  await git("add", "tracked");
  await git("commit", "--quiet", "-m", "First");
  return git;
}

/** A notify command, and a function that gives what it has been told. */
export function notifier(box) {
  // It makes no file, since the sandbox may be being removed.
  const path = box.write("notices", "");
  const notices = () => textOf(path).split("\n").slice(0, -1).map((line) => JSON.parse(line));
  return { notify: ["sh", "-c", '[ ! -e "$0" ] || cat >>"$0"', path], notices };
}

export function fleetTest(name, body) {
  e2e(name, async (box) => {
    const log = installScripted(box.path(".config"));
    const settle = (settings) =>
      box.write(
        ".config/relaykit/settings.jsonc",
        JSON.stringify({ agent: "scripted-exact", ...settings }),
      );
    const { notify, notices } = notifier(box);
    settle({ notify });
    box.use({ [Symbol.dispose]: () => settle({}) });
    const seen = (key) => log().flatMap((entry) => key in entry ? [entry[key]] : []);
    await body({ box, seen, settle, notices, git: await repository(box, box.path("shop")) });
  });
}
