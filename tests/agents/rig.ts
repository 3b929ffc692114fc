/** One real CLI, set up as its user would have it, with the mock model as all of its world. */
import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type CliName, CLIS } from "./clis.ts";
import { installed, nodeFor } from "./install.ts";
import { type MockModel, startMockModel } from "./mock_model.ts";

export interface Rig extends AsyncDisposable {
  /** The whole environment for relaykit, and so for the CLI. */
  readonly env: Record<string, string>;
  readonly home: string;
  /** A Git repository that the CLI trusts. */
  readonly cwd: string;
  readonly model: MockModel;
}

function put(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

/** Sets `name` up under `root`, a scratch directory that the caller removes. Two CLIs may share one. */
export async function rig(name: CliName, root: string, { trusted = true } = {}): Promise<Rig> {
  if (Deno.networkInterfaces().some((face) => face.name !== "lo")) {
    throw new Error("real CLIs run only on loopback; use 'deno task test:agents'");
  }
  const [home, cwd, bin, tmp] = ["cli-home", "project", "cli-bin", "cli-tmp"].map((folder) => {
    mkdirSync(join(root, folder), { recursive: true });
    return realpathSync(join(root, folder));
  });
  symlinkSync(await installed(name), join(bin, CLIS[name].command ?? name));
  if (!existsSync(join(bin, "node"))) symlinkSync(await nodeFor(name), join(bin, "node"));
  put(join(cwd, ".git/HEAD"), "ref: refs/heads/main\n");
  for (const folder of ["objects", "refs"]) {
    mkdirSync(join(cwd, ".git", folder), { recursive: true });
  }

  const model = startMockModel();
  const { env, files } = CLIS[name].configure({ home, cwd, url: model.url, trusted });
  for (const [path, content] of Object.entries(files)) put(join(home, path), content);
  const basics = { HOME: home, TMPDIR: tmp, PATH: `${bin}:/usr/bin:/bin`, LANG: "C.UTF-8" };
  return {
    env: { ...basics, XDG_CACHE_HOME: join(home, ".cache"), SHELL: "/bin/bash", ...env },
    home,
    cwd,
    model,
    [Symbol.asyncDispose]: () => model[Symbol.asyncDispose](),
  };
}
