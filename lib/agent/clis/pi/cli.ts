/** pi. It has no questions, plans or subagents of its own. */
import { writeMcpConfig } from "../../launch/mcp.ts";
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
  addMcpServers(servers, { dir }) {
    // The extension reads this file.
    writeMcpConfig(dir, servers, { exposure: "direct" });
    return {};
  },
};
