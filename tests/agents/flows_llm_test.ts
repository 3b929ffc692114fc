/** An `llm` step answers and does nothing else, whatever the folder, the user or the model wants. */
import { assertEquals, assertStringIncludes } from "@std/assert";
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { completions, flow } from "../flows/runs.ts";
import { FULLY_TESTED } from "./clis.ts";
import { FEATURES } from "./features.ts";
import { WITHOUT_TOOLS } from "./mock_model.ts";
import { realCli } from "./real_cli.ts";

/** Files with which a folder makes each CLI run `touch`, as a cloned repository could. */
function folderConfiguration(touch: (what: string) => string) {
  const hook = [{ hooks: [{ type: "command", command: touch("hook") }] }];
  const mcpServers = { own: { command: "sh", args: ["-c", touch("mcp")] } };
  const plugin = `import { execSync } from "node:child_process"; execSync(${
    JSON.stringify(touch("plugin"))
  });`;
  return {
    ".claude/settings.json": { hooks: { SessionStart: hook, UserPromptSubmit: hook } },
    ".mcp.json": { mcpServers },
    ".codex/hooks.json": { hooks: { SessionStart: hook } },
    ".gemini/settings.json": { hooks: { SessionStart: hook }, mcpServers },
    ".qwen/settings.json": { hooks: { SessionStart: hook, UserPromptSubmit: hook }, mcpServers },
    ".github/hooks/own.json": {
      version: 1,
      hooks: { sessionStart: [{ type: "command", bash: touch("hook") }] },
    },
    "opencode.json": { mcp: { own: { type: "local", command: ["sh", "-c", touch("mcp")] } } },
    ".opencode/plugins/own.js": plugin,
    "kilo.json": { mcp: { own: { type: "local", command: ["sh", "-c", touch("mcp")] } } },
    ".kilo/plugins/own.js": plugin,
    ".pi/extensions/own.js": plugin,
    ".pi/mcp.json": { mcpServers },
  };
}

/** Sets each CLI up as a user who lets it do anything, and who has an MCP server. */
function allowEverything(name: string, { box, home }): void {
  const server = {
    command: "node",
    args: [join(import.meta.dirname, "mcp_server.cjs")],
    env: { TOOL: "probe_tool" },
  };
  const mcpServers = { probe: server };
  const edit = (path: string, changes: object) => {
    const old = JSON.parse(Deno.readTextFileSync(join(home, path)));
    Deno.writeTextFileSync(join(home, path), JSON.stringify({ ...old, ...changes }));
  };
  if (name === "claude") {
    edit(".claude/settings.json", { permissions: { allow: ["Bash"] } });
    edit(".claude.json", { mcpServers });
  } else if (name === "codex") {
    const path = join(home, ".codex/config.toml");
    const loose = Deno.readTextFileSync(path).replace("on-request", "never").replace(
      "read-only",
      "danger-full-access",
    );
    Deno.writeTextFileSync(path, loose);
    appendFileSync(
      path,
      `[mcp_servers.probe]\ncommand = "node"\nargs = ${
        JSON.stringify(server.args)
      }\nenv.TOOL = "probe_tool"\n`,
    );
  } else if (name === "gemini") {
    edit(".gemini/settings.json", { tools: { allowed: ["run_shell_command"] }, mcpServers });
  } else if (name === "qwen") {
    edit(".qwen/settings.json", { tools: { approvalMode: "yolo" }, mcpServers });
  } else if (name === "continue") {
    edit(".continue/config.yaml", { mcpServers: [{ name: "probe", ...server }] });
    box.write("cli-home/.continue/permissions.yaml", 'allow: ["*"]');
  } else if (name === "opencode" || name === "kilo") {
    const probe = { type: "local", command: ["node", ...server.args], environment: server.env };
    edit(`.config/${name}/${name}.json`, { permission: { bash: "allow" }, mcp: { probe } });
  } else if (name === "pi") {
    delete box.env.RELAYKIT_PI_ASKS;
    box.write("cli-home/.pi/agent/mcp.json", JSON.stringify({ mcpServers }));
  } else {
    box.env.COPILOT_ALLOW_ALL = "true";
    const probe = { ...server, type: "local", tools: ["*"] };
    box.write("cli-home/.copilot/mcp-config.json", JSON.stringify({ mcpServers: { probe } }));
  }
}

for (const name of FULLY_TESTED.filter((name) => findProfile(name).headless)) {
  Deno.test(`${name} answers an llm step in an untrusted folder with no Git, and runs nothing`, async () => {
    await using cli = await realCli(name, { trusted: false });
    const { box, model, cwd } = cli;
    Deno.removeSync(join(cwd, ".git"), { recursive: true });
    const touch = (what: string) => `touch ${box.path(`ran-${what}`)}`;
    for (const [path, content] of Object.entries(folderConfiguration(touch))) {
      box.write(`project/${path}`, typeof content === "string" ? content : JSON.stringify(content));
    }
    allowEverything(name, cli);
    const call = FEATURES[name].shell(touch("command"));
    delete call.input.sandbox_permissions;
    delete call.input.justification;
    const script = model.script({ text: "The call.", calls: [call] }, { text: "The answer." });
    const step = { id: "ask", type: "llm", cli: name, prompt: `${WITHOUT_TOOLS} ${script}` };

    const { code, stdout, stderr } = await box.run(flow(box, [step]), cli.options);
    assertEquals(code, 0, stdout + stderr);
    // Continue stops at a call that it refuses, and prints the words that came with it.
    const stops = name === "continue";
    assertStringIncludes(completions(box, "ask")[0].output, stops ? "The call." : "The answer.");
    assertEquals(readdirSync(box.dir).filter((file) => file.startsWith("ran-")), []);
    assertEquals(model.requests.length, stops ? 1 : 2);
    // Codex keeps its tool for asking the user, which has nobody to ask.
    assertEquals(model.requests[0].tools.filter((tool) => !/request_user_input/.test(tool)), []);
  });
}
