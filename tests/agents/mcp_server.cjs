// A stdio MCP server with one tool, named by the variable TOOL. It starts after DELAY_MS.
const { env, stdin } = require("node:process");

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "probe", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{
      name: env.TOOL,
      description: "Says whether it has its token.",
      inputSchema: { type: "object", properties: {} },
    }],
  }),
  "tools/call": () => ({
    content: [{ type: "text", text: `The probe has ${env.PROBE_TOKEN ? "its" : "no"} token.` }],
  }),
};

function answer(line) {
  const { id, method, params } = JSON.parse(line);
  const error = { code: -32601, message: "no such method" };
  const answer = results[method] ? { result: results[method](params) } : { error };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}

setTimeout(
  () => require("node:readline").createInterface(stdin).on("line", answer),
  Number(env.DELAY_MS ?? 0),
);
