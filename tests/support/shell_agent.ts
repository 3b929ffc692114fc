/** A shell whose turns are followed, so that a prompt can change files in any way. */
import { assertEquals } from "@std/assert";

export const SHELL_AGENT = {
  command: ["sh", "-c", 'while printf "ask> "; read -r line; do eval "$line"; done'],
  promptPattern: "ask> $",
};

/** Starts it as the session `name`, in the directory `dir` of the sandbox. */
export async function serveShell(box, name, dir = "shop") {
  const { command, promptPattern } = SHELL_AGENT;
  const serve = ["sidechannel", "serve", "--detach", "--name", name];
  const { code, stderr } = await box.run(
    [...serve, "--prompt-pattern", promptPattern, "--", ...command],
    { cwd: box.path(dir) },
  );
  assertEquals(code, 0, stderr);
}
