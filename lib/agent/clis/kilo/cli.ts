/** Kilo, which is built on OpenCode, and gives its variables and files its own name. */
import type { Cli } from "../cli.ts";
import { opencode } from "../opencode/cli.ts";
import { confine } from "../opencode/confine.ts";
import { openOpenCode } from "../opencode/evidence.ts";
import { addMcpServers } from "../opencode/mcp.ts";

export const kilo: Cli = {
  ...opencode,
  confine: (call) => confine(call, "kilo"),
  openEvidence: (launch) => openOpenCode(launch, "kilo"),
  addMcpServers: (servers, launch) => addMcpServers(servers, launch, "kilo"),
};
