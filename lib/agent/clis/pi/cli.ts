/** pi. It has no questions, plans or subagents of its own. */
import { join } from "node:path";
import { writeLaunchFile } from "../../launch/files.ts";
import { textOfFiles, writeStarters } from "../../launch/mcp.ts";
import type { Cli } from "../cli.ts";
import { openPi } from "./evidence.ts";

export const pi: Cli = {
  confine: () => ({ args: ["--no-tools", "--no-extensions", "--no-skills", "--no-session"] }),
  openEvidence: openPi,
  tools: {
    bash: { kind: "execute", subject: "command" },
    read: { kind: "read", path: "path", line: "offset" },
    ls: { kind: "read", path: "path" },
    edit: { kind: "edit", path: "path", edits: "edits", before: "oldText", after: "newText" },
    write: { kind: "edit", path: "path", after: "content" },
    grep: { kind: "search", subject: "pattern" },
    find: { kind: "search", subject: "pattern" },
  },
  addMcpServers(servers, { dir, cwd, env }) {
    // A server of the user's would take the place of one with the same name.
    const home = env.PI_CODING_AGENT_DIR || join(env.HOME ?? "/", ".pi/agent");
    const own = textOfFiles([join(home, "mcp.json"), join(cwd, ".pi/mcp.json")]);
    const calls = [...writeStarters(dir, servers, own)].map(([name, { script, timeoutMs }]) => {
      const timeout = timeoutMs && Math.ceil(timeoutMs / 1000);
      const server = { command: "/bin/sh", args: [script], exposure: "direct", timeout };
      return `pi.registerMcpServer(${JSON.stringify(name)}, ${JSON.stringify(server)});`;
    });
    // Only an extension can add a server for one launch.
    const extension = `export default (pi) => {\n${calls.join("\n")}\n};\n`;
    return { args: ["--extension", writeLaunchFile(dir, "relaykit-mcp.js", extension)] };
  },
};
