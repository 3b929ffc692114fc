/** The four model APIs that the real CLIs speak, reduced to what the mock model needs. */

// deno-lint-ignore-file no-explicit-any

/** One entry of the conversation that a CLI sent. */
export interface Said {
  role: "user" | "assistant" | "tool";
  text: string;
}

/** A call of one of the CLI's tools. A namespace stands before the name, with a dot. */
export interface Call {
  name: string;
  input: object;
}

/** One answer of the model, as far as it has been sent. */
export interface Answer {
  id: string;
  thinking?: string;
  stop?: "length" | "refusal";
  text: string;
  calls: Call[];
  /** All of the input, and the part of it that came from the cache. */
  inputTokens: number;
  cachedTokens: number;
}

/** Reads one API's requests and writes its server-sent events. */
export interface Dialect {
  path: RegExp;
  conversation(body: any): Said[];
  tools(body: any): string[];
  /** The call of the shell tool that this API's CLIs have, which needs an approval. */
  shell(command: string, tools?: string[]): Call;
  /** The answer to a request that is not streamed, as some CLIs' requests for a summary are. */
  whole?(answer: Answer): object;
  begin(answer: Answer): object[];
  /** `answer.text` is what came before `delta`. */
  text(delta: string, answer: Answer): object[];
  end(answer: Answer): (object | string)[];
}

function said(role: string, content: any): Said[] {
  if (role === "model") return said("assistant", content);
  if (role !== "user" && role !== "assistant" && role !== "tool") return [];
  if (typeof content === "string") return [{ role, text: content }];
  return (content ?? []).flatMap((part: any) => {
    if (part.type === "tool_result") return [result(part.content)];
    if (part.functionResponse) return [result(part.functionResponse.response)];
    return typeof part.text === "string" ? [{ role, text: part.text }] : [];
  });
}

function result(content: unknown): Said {
  return { role: "tool", text: typeof content === "string" ? content : JSON.stringify(content) };
}

const callId = ({ id }: Answer, at: number) => `${id.replace("msg", "call")}_${at}`;

/** The API's word for why `answer` ends. */
const finish = ({ stop, calls }: Answer, words: Record<string, string>) =>
  words[stop ?? (calls.length > 0 ? "calls" : "done")];

const block = (index: number, content_block: object, ...deltas: object[]) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];
const textIndex = ({ thinking }: Answer) => thinking ? 1 : 0;

const anthropic: Dialect = {
  path: /\/v1\/messages$/,
  conversation: (body) => body.messages.flatMap(({ role, content }: any) => said(role, content)),
  tools: (body) => (body.tools ?? []).map((tool: any) => tool.name),
  shell: (command) => ({ name: "Bash", input: { command } }),
  begin: ({ id, thinking, inputTokens, cachedTokens }) => [
    {
      type: "message_start",
      message: {
        id,
        type: "message",
        role: "assistant",
        model: "mock-model",
        content: [],
        usage: {
          input_tokens: inputTokens - cachedTokens,
          cache_read_input_tokens: cachedTokens,
          output_tokens: 1,
        },
      },
    },
    ...thinking
      ? block(
        0,
        { type: "thinking", thinking: "" },
        { type: "thinking_delta", thinking },
        { type: "signature_delta", signature: "mock" },
      )
      : [],
  ],
  text(text, answer) {
    const delta = { type: "text_delta", text };
    const [start, piece] = block(textIndex(answer), { type: "text", text: "" }, delta);
    return answer.text === "" ? [start, piece] : [piece];
  },
  end: (answer) => [
    ...answer.text ? [{ type: "content_block_stop", index: textIndex(answer) }] : [],
    ...answer.calls.flatMap(({ name, input }, at) =>
      block(
        textIndex(answer) + (answer.text ? 1 : 0) + at,
        { type: "tool_use", id: callId(answer, at), name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      )
    ),
    {
      type: "message_delta",
      delta: {
        stop_reason: finish(answer, {
          length: "max_tokens",
          refusal: "refusal",
          calls: "tool_use",
          done: "end_turn",
        }),
      },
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
const done = (item: object) => ({ type: "response.output_item.done", item });

const responses: Dialect = {
  path: /\/v1\/responses$/,
  conversation: (body) =>
    body.input.flatMap((item: any) =>
      item.type === "function_call_output" ? [result(item.output)] : said(item.role, item.content)
    ),
  tools: (body) =>
    (body.tools ?? []).flatMap((tool: any) =>
      tool.tools?.map((inner: any) => `${tool.name}.${inner.name}`) ?? [tool.name ?? tool.type]
    ),
  shell: (cmd) => ({
    name: "exec_command",
    input: {
      cmd,
      justification: "The test asks for it.",
      sandbox_permissions: "require_escalated",
    },
  }),
  begin: ({ id, thinking }) => [
    { type: "response.created", response: { id } },
    ...thinking
      ? [done({
        type: "reasoning",
        id: `rs_${id}`,
        summary: [{ type: "summary_text", text: thinking }],
      })]
      : [],
  ],
  text: (delta, { id, text }) => [
    ...text ? [] : [{ type: "response.output_item.added", output_index: 0, item: message(id, []) }],
    { type: "response.output_text.delta", item_id: id, delta },
  ],
  end(answer) {
    const { id, text, calls, inputTokens } = answer;
    const usage = {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: answer.cachedTokens },
      output_tokens: 5,
      total_tokens: inputTokens + 5,
    };
    const reason = finish(answer, { length: "max_output_tokens", refusal: "content_filter" });
    return [
      ...text ? [done(message(id, [{ type: "output_text", text }]))] : [],
      ...calls.map((call, at) => {
        const [name, namespace] = call.name.split(".").reverse();
        return done({
          type: "function_call",
          call_id: callId(answer, at),
          name,
          namespace,
          arguments: JSON.stringify(call.input),
        });
      }),
      answer.stop
        ? { type: "response.incomplete", response: { id, usage, incomplete_details: { reason } } }
        : { type: "response.completed", response: { id, usage } },
    ];
  },
};

const candidate = (
  { inputTokens, cachedTokens }: Answer,
  parts: object[],
  finishReason?: string,
) => ({
  candidates: [{ content: { role: "model", parts }, finishReason }],
  usageMetadata: {
    promptTokenCount: inputTokens,
    cachedContentTokenCount: cachedTokens,
    candidatesTokenCount: 5,
    totalTokenCount: inputTokens + 5,
  },
});

const google: Dialect = {
  path: /:(streamG|g)enerateContent$/,
  conversation: (body) => body.contents.flatMap(({ role, parts }: any) => said(role, parts)),
  tools: (body) =>
    (body.tools ?? []).flatMap((tool: any) => tool.functionDeclarations ?? [])
      .map((tool: any) => tool.name),
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  whole: (answer) => candidate(answer, [{ text: answer.text }], "STOP"),
  begin: (answer) =>
    answer.thinking ? [candidate(answer, [{ text: answer.thinking, thought: true }])] : [],
  text: (text, answer) => [candidate(answer, [{ text }])],
  end(answer) {
    const parts = answer.calls.map(({ name, input }) => ({ functionCall: { name, args: input } }));
    return [
      candidate(
        answer,
        parts,
        finish(answer, { length: "MAX_TOKENS", refusal: "SAFETY", calls: "STOP", done: "STOP" }),
      ),
    ];
  },
};

const chunk = ({ id }: Answer, delta: object, finish_reason: string | null = null) => ({
  id,
  object: "chat.completion.chunk",
  created: 1,
  model: "mock-model",
  choices: [{ index: 0, delta, finish_reason }],
});

const chatUsage = ({ inputTokens, cachedTokens }: Answer) => ({
  prompt_tokens: inputTokens,
  prompt_tokens_details: { cached_tokens: cachedTokens },
  completion_tokens: 5,
  total_tokens: inputTokens + 5,
});

const chat: Dialect = {
  path: /\/chat\/completions$/,
  conversation: (body) => body.messages.flatMap(({ role, content }: any) => said(role, content)),
  tools: (body) => (body.tools ?? []).map((tool: any) => tool.function?.name),
  shell: (command, tools = []) => ({
    name: ["run_shell_command", "Bash"].find((name) => tools.includes(name)) ?? "bash",
    input: { command, description: "Make a file" },
  }),
  whole: (answer) => ({
    id: answer.id,
    object: "chat.completion",
    created: 1,
    model: "mock-model",
    choices: [{
      index: 0,
      message: { role: "assistant", content: answer.text },
      finish_reason: "stop",
    }],
    usage: chatUsage(answer),
  }),
  begin: (answer) => [chunk(answer, { role: "assistant", reasoning_content: answer.thinking })],
  text: (content, answer) => [chunk(answer, { content })],
  end(answer) {
    return [
      ...answer.calls.map(({ name, input }, index) =>
        chunk(answer, {
          tool_calls: [{
            index,
            id: callId(answer, index),
            type: "function",
            function: { name, arguments: JSON.stringify(input) },
          }],
        })
      ),
      {
        ...chunk(
          answer,
          {},
          finish(answer, {
            length: "length",
            refusal: "content_filter",
            calls: "tool_calls",
            done: "stop",
          }),
        ),
        usage: chatUsage(answer),
      },
      "[DONE]",
    ];
  },
};

/** Every dialect, told apart by its `path`. */
export const DIALECTS: Dialect[] = [anthropic, responses, google, chat];
