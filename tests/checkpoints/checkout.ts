/** A repository in a temporary directory, which a test changes with shell commands. */
import { assertEquals } from "@std/assert";
import { join } from "node:path";

export class Checkout {
  constructor(script = "echo one >tracked; git add .; git commit -qm first", init = "") {
    this.root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "rk-" }));
    this.top = join(this.root, "shop");
    this.dataDir = join(this.root, "data");
    Deno.mkdirSync(this.top);
    this.sh(`git init -q --initial-branch=main ${init}; ${script}`);
  }

  /** Runs a script, which must succeed, and gives what it printed, a character for each byte. */
  sh(script, cwd = this.top) {
    const env = { PATH: Deno.env.get("PATH"), HOME: this.root, LC_ALL: "C" };
    for (const role of ["AUTHOR", "COMMITTER"]) {
      Object.assign(env, { [`GIT_${role}_NAME`]: "T", [`GIT_${role}_EMAIL`]: "t@example.com" });
    }
    const { code, stdout, stderr } = new Deno.Command("bash", {
      args: ["-ec", script],
      cwd,
      env,
      clearEnv: true,
    }).outputSync();
    assertEquals(code, 0, `${script}\n${new TextDecoder().decode(stderr)}`);
    return Array.from(stdout, (byte) => String.fromCharCode(byte)).join("");
  }

  /** Every file and link under `dir`, with its kind and a sum of its bytes. */
  files(dir = this.top) {
    const all = "find . -name .git -prune -o";
    return this.sh(
      `{ ${all} -type f -exec cksum {} +; ${all} -type f -perm -100 -print
         ${all} -type l -print -exec readlink {} ';'; } | sort`,
      dir,
    );
  }

  [Symbol.dispose]() {
    Deno.removeSync(this.root, { recursive: true });
  }
}
