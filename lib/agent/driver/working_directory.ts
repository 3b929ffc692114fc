/** Where an agent works, which may not be where it was started. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentPort } from "../agent.ts";
import { isSameDirectory } from "../evidence/same_directory.ts";
import type { Resumption } from "../launch/resumption.ts";

export class WorkingDirectory {
  path: string;
  /** What the log last said. After a restart in another directory it is said anew. */
  #told: string | undefined;

  constructor(private readonly port: AgentPort, private readonly resumption: Resumption) {
    this.path = port.cwd;
    this.#told = port.spec.directory === undefined ? port.cwd : undefined;
  }

  /** Takes a path as the screen shows it, unless it has been cut short there. */
  takeFromScreen(shown: string): void {
    const path = shown.replace(/^~(?=\/)/, () => this.port.env.HOME ?? "~");
    if (existsSync(join(path, ".git"))) this.moveTo(path);
  }

  /** Logs that the agent works in `path`, and keeps that for a restart, if it is news. */
  moveTo(path: string): void {
    const { cwd } = this.port;
    if (this.#told !== undefined && isSameDirectory(path, this.#told)) return;
    const isBack = isSameDirectory(path, cwd);
    this.path = this.#told = isBack ? cwd : path;
    this.resumption.remember({ directory: isBack ? undefined : path });
    this.port.emit({ type: "directory", path: this.path });
  }
}
