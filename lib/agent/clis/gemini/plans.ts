/** Gemini's call for a plan's approval names only a file. This adds the plan that is in it. */
import { existsSync, readFileSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import * as z from "../../../deps/zod.ts";
import type { ToolSignal } from "../../evidence/evidence.ts";

const Write = z.object({ file_path: z.string() });
const Exit = z.object({ plan_filename: z.string() });

export class Plans {
  /** The Markdown files that the model has written, by name. A setting chooses their directory. */
  readonly #written = new Map<string, string>();

  /** Without the plan the call has no input, so that its approval is not called exact. */
  withPlan(call: ToolSignal): ToolSignal {
    const written = Write.safeParse(call.input).data?.file_path;
    if (written?.endsWith(".md") && isAbsolute(written) && call.status === "completed") {
      this.#written.set(basename(written), written);
    }
    const name = call.name === "exit_plan_mode" && Exit.safeParse(call.input).data?.plan_filename;
    if (!name) return call;
    const path = this.#written.get(basename(name));
    const plan = path && existsSync(path) ? readFileSync(path, "utf8") : undefined;
    return { ...call, input: plan === undefined ? undefined : { plan_filename: name, plan } };
  }
}
