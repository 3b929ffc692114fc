/** The process of an `llm` step: a profile's headless command, with the prompt on its stdin. */
import { inheritedEnvironment } from "../../environment.ts";
import { join } from "node:path";
import { BUILT_IN } from "../../agent/clis/built_in.ts";
import { readReport, REPORT_FORMATS } from "../../agent/clis/headless_reports.ts";
import { asText } from "../../agent/keys/prompt_text.ts";
import { exists } from "../../files.ts";
import { costOf } from "../../history/prices.ts";
import { makePrivateDir } from "../../store/layout.ts";
import { checkLaunchable } from "../../terminal/executable.ts";
import { sumByModel } from "../../turns/fold.ts";
import { type Briefing, promptFor } from "./briefing.ts";
import { resolveCli } from "../file/clis.ts";
import type { Execution, ProcessAttempt } from "./execution.ts";
import type { JobSpec } from "./job.ts";
import { cliOf, type LlmStep } from "../file/spec.ts";

/** A CLI's report goes to this file, with the CLI's name after it, and only its reply to `stdout`. */
const REPORT = "report-";
/** Whoever has chosen a format wants that as the step's output. */
const CHOOSES_FORMAT = /^(--json|--output-format|--format|-o)(=|$)/;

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
  const confined = [...command, ...extras.args ?? [], ...args];
  const format = REPORT_FORMATS[headless.confine];
  const hasOwnFormat = [...command, ...args].some((arg) => CHOOSES_FORMAT.test(arg));
  const report = join(attempt.dir, REPORT + headless.confine);
  checkLaunchable(command, dir, env.PATH);
  return {
    command: format && !hasOwnFormat
      ? ["/bin/sh", "-c", 'exec "$@" >"$0"', report, ...confined, ...format.flags]
      : confined,
    stdin,
    cwd: dir,
    env: { ...call.env, ...extras.env },
  };
}

/** Once the CLI has ended, puts its reply into `stdout`, and gives what that cost if it has told. */
export async function takeReport(
  { dir, run }: ProcessAttempt,
  step: LlmStep,
  stdout: string,
): Promise<Pick<Execution, "agent" | "failure">> {
  const name = Object.keys(REPORT_FORMATS).find((name) => exists(join(dir, REPORT + name)));
  if (name === undefined) return {};
  const output = Deno.readTextFileSync(join(dir, REPORT + name));
  const report = readReport(REPORT_FORMATS[name]!, output);
  // As a command prints it. Without a reply, the report itself is what tells the cause.
  Deno.writeTextFileSync(stdout, report.text === undefined ? output : `${report.text}\n`);
  const { model = `the model of ${name}` } = cliOf(run.state.flow, step);
  const usage = sumByModel(report.usage.map((each) => ({ ...each, model: each.model || model })));
  const detail = report.text === undefined
    ? `${name} gave no reply that relaykit can read; see ${stdout}`
    : report.hasFailed && `${name} reported an error`;
  return {
    agent: usage.length > 0 ? { usage, cost: await costOf(usage) } : undefined,
    failure: detail ? { reason: "verification_failed", detail } : undefined,
  };
}
