/** A tmux server of the sandbox's own. Gives a function that runs a tmux command, for its output. */
export function tmuxIn(box) {
  const run = async (...args) => {
    const client = box.program(["tmux", "-u", "-S", box.path("tmux"), "-f", "/dev/null", ...args]);
    await client.exit();
    return client.stdout;
  };
  box.use({ [Symbol.asyncDispose]: () => run("kill-server") });
  return run;
}
