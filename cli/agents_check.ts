import { installedProfiles } from "../lib/agent/profiles/installed.ts";
import { profileFor } from "../lib/agent/profiles/lookup.ts";
import { checkAgent, type Finding } from "../lib/client/starting/check_agent.ts";
import { LocalSessions } from "../lib/client/local/local_sessions.ts";
import { Failure } from "../lib/failure.ts";
import { printable } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { print, printJson } from "./print.ts";

function describe(profile: string, { check, result, detail, screen = [] }: Finding): string {
  const line = `${profile.padEnd(9)} ${check.padEnd(8)} ${result.padEnd(8)} ${detail}`;
  return [line, ...screen.map((row) => `  | ${row}`)].map(printable).join("\n");
}

export default defineCommand({
  operands: ["[PROFILE...]"],
  details:
    "Starts each installed CLI in this directory, and says where it no longer behaves as its\n" +
    "profile expects. It answers no dialog and, without --turn, sends no prompt.",
  flags: {
    turn: { help: "Also send one short prompt, which your model may charge for" },
    ...JSON_FLAG,
  },
  examples: ["relaykit agents check", "relaykit agents check claude --turn"],
  async run({ operands: names, flags: { json, turn } }): Promise<number> {
    const cwd = Deno.cwd();
    const profiles = names.length > 0
      ? names.map((profile) => profileFor({ profile }))
      : installedProfiles(cwd);
    if (profiles.length === 0) throw new Failure("no agent is on PATH; see 'relaykit agents'");
    // The sessions are of no further use, so they stay out of the user's list.
    const dataDir = Deno.makeTempDirSync({ prefix: "relaykit-check-" });
    const findings: (Finding & { profile: string })[] = [];
    try {
      await using sessions = new LocalSessions(dataDir, { kind: "script" });
      for (const profile of profiles) {
        for await (const finding of checkAgent(sessions, profile, { cwd, withTurn: !!turn })) {
          findings.push({ profile: profile.name, ...finding });
          if (!json) print(describe(profile.name, finding));
        }
      }
    } finally {
      Deno.removeSync(dataDir, { recursive: true });
    }
    if (json) printJson(findings);
    return findings.every(({ result }) => result === "ok" || result === "note") ? 0 : 1;
  },
});
