/** The process of an `llm` step: a profile's headless command, with the prompt on its stdin. */
import { inheritedEnvironment } from "../../environment.ts";
import { join } from "node:path";
import { BUILT_IN } from "../../agent/clis/built_in.ts";
import { asText } from "../../agent/keys/prompt_text.ts";
import { makePrivateDir } from "../../store/layout.ts";
import { type Briefing, promptFor } from "./briefing.ts";
import { resolveCli } from "../file/clis.ts";
import type { ProcessAttempt } from "./execution.ts";
import type { JobSpec } from "./job.ts";
import { cliOf, type LlmStep } from "../file/spec.ts";

/** Writes the attempt's prompt, and says how to start its CLI. */
export async function llmJob(
  attempt: ProcessAttempt,
  step: LlmStep,
  briefing: Briefing,
): Promise<JobSpec> {
  const { flow, file } = attempt.run.state;
  const { command, profile } = resolveCli("llm", cliOf(flow, step), file);
  const { headless, keys } = profile!;
  const { args = [] } = step;
  const env = { ...profile!.env, ...attempt.env };
  const stdin = join(attempt.dir, "prompt");
  // The model cannot read a file, so the inputs stay in the prompt however large they are.
  const prompt = promptFor(step.prompt, briefing, step.output, { mayNameFile: false });
  // A headless CLI obeys a leading `/` too.
  Deno.writeTextFileSync(stdin, asText(prompt, keys, true), { mode: 0o600 });
  if (!headless || Array.isArray(headless)) {
    return { command: [...command, ...args], stdin, cwd: attempt.cwd, env };
  }

  // In the user's directory, the CLI would load that project's hooks, plugins and MCP servers.
  const dir = join(attempt.dir, "cli");
  makePrivateDir(dir);
  const call = { program: command[0], dir, env: { ...inheritedEnvironment(), ...env, PWD: dir } };
  const extras = await BUILT_IN.get(headless.confine)!.confine(call);
  return {
    command: [...command, ...extras.args ?? [], ...args],
    stdin,
    cwd: dir,
    env: { ...call.env, ...extras.env },
  };
}
