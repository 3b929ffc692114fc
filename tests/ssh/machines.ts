import { e2e, RELAYKIT } from "../support/sandbox.ts";
import { Sshd } from "./sshd.ts";

/** The near side: it runs relaykit with `--ssh far`, and has no sessions of its own. */
class Near {
  constructor(box, sshd) {
    this.box = box;
    this.env = { PATH: sshd.path, RELAYKIT_DATA_DIR: box.path("near") };
  }

  run([command, ...args], options) {
    return this.box.run([command, "--ssh", "far", ...args], { env: this.env, ...options });
  }

  spawn([command, ...args]) {
    return this.box.spawn([command, "--ssh", "far", ...args], { env: this.env });
  }

  terminal([command, ...args], options) {
    return this.box.terminal([command, "--ssh", "far", ...args], { env: this.env, ...options });
  }

  attach(name, mode = "drive", flags = []) {
    return this.box.attach(name, mode, { flags: ["--ssh", "far", ...flags], env: this.env });
  }
}

/** Declares a test with two machines. What `box` serves is in the far side's default directory. */
export function overSsh(name, body) {
  e2e(name, async (box) => {
    const { XDG_CACHE_HOME, DENO_DIR, DENO_NO_UPDATE_CHECK } = box.env;
    const env = { XDG_CACHE_HOME, DENO_DIR, DENO_NO_UPDATE_CHECK };
    const sshd = box.use(await Sshd.start(box.dir, RELAYKIT, env));
    await body({ box, sshd, proxy: sshd.proxy, near: new Near(box, sshd) });
  }, { dataDir: "far/.local/state/relaykit" });
}
