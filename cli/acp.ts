import { SIGN_IN_VARIABLE } from "../lib/acp/options.ts";
import { serveAcp } from "../lib/acp/server.ts";
import { DEFAULT_CAO_URL } from "../lib/cao/address.ts";
import { Failure } from "../lib/failure.ts";
import { sessionDir } from "../lib/store/layout.ts";
import { AGENT_FLAGS, agentSpecFrom } from "./agent_flags.ts";
import { defineCommand } from "./command.ts";
import { note } from "./print.ts";

export default defineCommand({
  rest: "ARGS...",
  details: "Speaks the Agent Client Protocol, version 1, on stdin and stdout. ARGS are more\n" +
    "arguments for the profile's command or, with only --prompt-pattern, the command. With\n" +
    "neither flag, the editor offers the installed agents.",
  flags: {
    ...AGENT_FLAGS,
    cao: {
      value: "[URL]",
      bare: DEFAULT_CAO_URL,
      help: "Run the sessions on this cao-server; --agent is then one of its profiles",
    },
    provider: { value: "NAME", help: "With --cao, the CLI to run, such as claude_code" },
    join: { value: "SESSION", help: "Put the editor on this running session, and start no agent" },
    "sign-in": { value: "PROFILE", help: "Open that CLI's own login, as an editor does for you" },
    "stream-screen": { help: "Send a screen-read reply line by line, not whole at its end" },
  },
  examples: [
    "relaykit acp --agent claude",
    "relaykit acp --join work",
    "relaykit acp --cao --provider claude_code",
    "relaykit acp --prompt-pattern '>>> ?$' -- python3 -q",
  ],
  async run({ flags, rest: command, dataDir }): Promise<number> {
    if (flags.cao !== undefined) {
      return await (await import("./acp_cao.ts")).serveCao(flags.cao, flags, command, dataDir);
    }
    if (flags.provider !== undefined) throw new Failure("--provider needs --cao", "usage");
    const { join, delegate, "stream-screen": streamScreen } = flags;
    const signInTo = flags["sign-in"] ?? Deno.env.get(SIGN_IN_VARIABLE);
    if (signInTo) return await (await import("../lib/acp/sign_in.ts")).signIn(signInTo);
    const agent = agentSpecFrom(flags);
    // An editor that may choose the agent is told in the session what that one cannot take.
    let takes = { takesImages: join === undefined, takesMcpServers: join === undefined };
    if (join !== undefined) {
      sessionDir(dataDir, join);
      if (agent || command.length > 0 || streamScreen || delegate) {
        throw new Failure("--join takes the session as it runs; drop the other options", "usage");
      }
    } else if (agent) {
      const { screen, mcp } = (await import("../lib/agent/profiles/lookup.ts")).profileFor(agent);
      takes = { takesImages: !!screen.image, takesMcpServers: !!mcp };
      if (!agent.profile && command.length === 0) {
        throw new Failure("--prompt-pattern needs --agent, or a command after --", "usage");
      }
    } else if (command.length > 0) {
      throw new Failure("a command needs --agent or --prompt-pattern", "usage");
    }
    if (Deno.stdin.isTerminal()) note("This command is for an editor to start. Ctrl+D ends it.");
    const options = { dataDir, agent, command, join, streamScreen, delegate, ...takes };
    await serveAcp(options, Deno.stdin.readable, Deno.stdout.writable);
    return 0;
  },
});
