/**
 * The commit that a checkout is at. Every prompt waits for a checkpoint, and in a small checkout
 * asking Git for this would be a third of the wait. So it is asked only when a ref may have moved.
 */
import { exists, statIfThere } from "../files.ts";
import { join } from "../path.ts";
import { fingerprintOfFile } from "./left_out.ts";
import { headOf, type Repository } from "./repository.ts";

export class Head {
  #known: { files: string; commit: string | undefined } | undefined;

  constructor(private readonly repository: Repository) {}

  async read(): Promise<string | undefined> {
    const files = this.#decidingFiles();
    if (files !== undefined && files === this.#known?.files) return this.#known.commit;
    const commit = await headOf(this.repository);
    const stoodStill = files !== undefined && files === this.#decidingFiles();
    this.#known = stoodStill ? { files, commit } : undefined;
    return commit;
  }

  /** The state of the files that say where `HEAD` is, or `undefined` if others have a say too. */
  #decidingFiles(): string | undefined {
    const { gitDir, commonDir } = this.repository;
    try {
      if (exists(join(commonDir, "reftable"))) return undefined;
      const head = Deno.readTextFileSync(join(gitDir, "HEAD"));
      if (!head.startsWith("ref:")) return head;
      const branch = /^ref: (refs\/heads\/[^\n\uFFFD]+)\n$/.exec(head)?.[1];
      if (!branch) return undefined;
      if (exists(join(commonDir, branch))) {
        const tip = Deno.readTextFileSync(join(commonDir, branch));
        return tip.startsWith("ref:") ? undefined : tip;
      }
      const packed = statIfThere(join(commonDir, "packed-refs"));
      return head + (packed ? fingerprintOfFile(packed) : "");
    } catch {
      return undefined; // Git is moving the ref just now.
    }
  }
}
