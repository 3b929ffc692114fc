/** The four model APIs that the real CLIs speak, reduced to what the mock model needs. */

// deno-lint-ignore-file no-explicit-any

/** One entry of the conversation that a CLI sent. */
export interface Said {
  role: "user" | "assistant" | "tool";
  text: string;
}

/** A call of the CLI's shell tool. */
export interface Call {
  id: string;
  command: string;
}

/** Reads one API's requests and writes its server-sent events. */
export interface Dialect {
  path: RegExp;
  conversation(body: any): Said[];
  tools(body: any): string[];
  begin(id: string): object[];
  text(delta: string, id: string): object[];
  end(id: string, text: string, call: Call | undefined): (object | string)[];
}

function textOf(content: any): string[] {
  if (typeof content === "string") return [content];
  return (content ?? []).flatMap((part: any) => typeof part.text === "string" ? [part.text] : []);
}

function said(role: string, content: any): Said[] {
  if (role === "model") return said("assistant", content);
  if (role !== "user" && role !== "assistant" && role !== "tool") return [];
  return textOf(content).map((text) => ({ role, text }));
}

const RESULT: Said = { role: "tool", text: "" };

const anthropic: Dialect = {
  path: /\/v1\/messages$/,
  conversation: (body) =>
    body.messages.flatMap(({ role, content }: any) => [
      ...(Array.isArray(content) && content.some((p) => p.type === "tool_result") ? [RESULT] : []),
      ...said(role, content),
    ]),
  tools: (body) => (body.tools ?? []).map((tool: any) => tool.name),
  begin: (id) => [
    {
      type: "message_start",
      message: {
        id,
        type: "message",
        role: "assistant",
        model: "mock-model",
        content: [],
        usage: { input_tokens: 10, output_tokens: 1 },
      },
    },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
  ],
  text: (text) => [{ type: "content_block_delta", index: 0, delta: { type: "text_delta", text } }],
  end: (_id, _text, call) => [
    { type: "content_block_stop", index: 0 },
    ...(call
      ? [
        {
          type: "content_block_start",
          index: 1,
          content_block: { type: "tool_use", id: call.id, name: "Bash", input: {} },
        },
        {
          type: "content_block_delta",
          index: 1,
          delta: {
            type: "input_json_delta",
            partial_json: JSON.stringify({ command: call.command }),
          },
        },
        { type: "content_block_stop", index: 1 },
      ]
      : []),
    {
      type: "message_delta",
      delta: { stop_reason: call ? "tool_use" : "end_turn" },
      usage: { output_tokens: 5 },
    },
    { type: "message_stop" },
  ],
};

const message = (id: string, content: object[]) => ({
  type: "message",
  id,
  role: "assistant",
  content,
});

const responses: Dialect = {
  path: /\/v1\/responses$/,
  conversation: (body) =>
    body.input.flatMap((item: any) =>
      item.type === "function_call_output" ? [RESULT] : said(item.role, item.content)
    ),
  tools: (body) =>
    (body.tools ?? []).flatMap((tool: any) =>
      tool.tools?.map((inner: any) => `${tool.name}.${inner.name}`) ?? [tool.name ?? tool.type]
    ),
  begin: (id) => [
    { type: "response.created", response: { id } },
    { type: "response.output_item.added", output_index: 0, item: message(id, []) },
  ],
  text: (delta, id) => [{ type: "response.output_text.delta", item_id: id, delta }],
  end: (id, text, call) => [
    { type: "response.output_item.done", item: message(id, [{ type: "output_text", text }]) },
    ...(call
      ? [{
        type: "response.output_item.done",
        item: {
          type: "function_call",
          call_id: call.id,
          name: "exec_command",
          arguments: JSON.stringify({
            cmd: call.command,
            justification: "The test asks for it.",
            sandbox_permissions: "require_escalated",
          }),
        },
      }]
      : []),
    {
      type: "response.completed",
      response: { id, usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 } },
    },
  ],
};

const candidate = (parts: object[], finishReason?: string) => ({
  candidates: [{ content: { role: "model", parts }, finishReason }],
  usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
});

const google: Dialect = {
  path: /:streamGenerateContent$/,
  conversation: (body) =>
    body.contents.flatMap(({ role, parts }: any) => [
      ...(parts.some((part: any) => part.functionResponse) ? [RESULT] : []),
      ...said(role, parts),
    ]),
  tools: (body) =>
    (body.tools ?? []).flatMap((tool: any) => tool.functionDeclarations ?? [])
      .map((tool: any) => tool.name),
  begin: () => [],
  text: (text) => [candidate([{ text }])],
  end: (_id, _text, call) => [
    candidate(
      call
        ? [{ functionCall: { name: "run_shell_command", args: { command: call.command } } }]
        : [],
      "STOP",
    ),
  ],
};

const chunk = (id: string, delta: object, finish_reason: string | null = null) => ({
  id,
  object: "chat.completion.chunk",
  created: 1,
  model: "mock-model",
  choices: [{ index: 0, delta, finish_reason }],
});

const chat: Dialect = {
  path: /\/chat\/completions$/,
  conversation: (body) => body.messages.flatMap(({ role, content }: any) => said(role, content)),
  tools: (body) => (body.tools ?? []).map((tool: any) => tool.function?.name),
  begin: (id) => [chunk(id, { role: "assistant" })],
  text: (content, id) => [chunk(id, { content })],
  end: (id, _text, call) => [
    ...(call
      ? [chunk(id, {
        tool_calls: [{
          index: 0,
          id: call.id,
          type: "function",
          function: {
            name: "bash",
            arguments: JSON.stringify({ command: call.command, description: "Make a file" }),
          },
        }],
      })]
      : []),
    {
      ...chunk(id, {}, call ? "tool_calls" : "stop"),
      usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
    },
    "[DONE]",
  ],
};

/** Every dialect, told apart by its `path`. */
export const DIALECTS: Dialect[] = [anthropic, responses, google, chat];
