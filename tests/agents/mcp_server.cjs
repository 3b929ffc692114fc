// A stdio MCP server with one tool, named by the variable TOOL.
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "probe", version: "1" },
  }),
  "tools/list": () => ({
    tools: [{
      name: require("node:process").env.TOOL,
      description: "Does nothing.",
      inputSchema: { type: "object", properties: {} },
    }],
  }),
};

require("node:readline").createInterface(require("node:process").stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const error = { code: -32601, message: "no such method" };
  const answer = results[method] ? { result: results[method](params) } : { error };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
