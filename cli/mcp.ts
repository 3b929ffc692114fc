import { LocalSessions } from "../lib/client/local/local_sessions.ts";
import { serveMcp } from "../lib/mcp/server.ts";
import { Team } from "../lib/mcp/team.ts";
import { EndingSignals } from "../lib/signals.ts";
import { SESSION_VARIABLE } from "../lib/store/layout.ts";
import { defineCommand } from "./command.ts";
import { note, warn } from "./print.ts";

export default defineCommand({
  details: "Speaks the Model Context Protocol on stdin and stdout. Its tools let an agent hand\n" +
    "tasks to other agents, each in a session of its own. --delegate gives an agent this\n" +
    "server; add it by hand only to a CLI that takes no MCP server at launch.",
  flags: {},
  examples: ["relaykit new --agent claude --delegate", "relaykit mcp"],
  async run({ dataDir }): Promise<number> {
    if (Deno.stdin.isTerminal()) note("This command is for an agent to start. Ctrl+D ends it.");
    using signals = new EndingSignals();
    const claim = { name: Deno.env.get("RELAYKIT_SESSION"), id: Deno.env.get(SESSION_VARIABLE) };
    const sessions = new LocalSessions(dataDir, { kind: "agent", name: claim.name });
    await using team = await Team.open(sessions, claim, warn);
    await serveMcp(team, signals.signal);
    return signals.exitCode ?? 0;
  },
});
