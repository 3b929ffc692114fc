/** How to have a headless CLI report as JSON, which is the only way that it tells its tokens. */
import { parseJson } from "../../bytes.ts";
import * as z from "../../deps/zod.ts";
import type { Usage } from "../../protocol/agent_messages.ts";
import { PiUsage, usageOf } from "./pi/usage.ts";

/** What a call came to. `model` is empty where the CLI does not name it. */
export interface HeadlessReport {
  /** The reply, or what the CLI prints in its place when it fails. */
  readonly text?: string;
  /** It has failed, whatever its exit status says. */
  readonly hasFailed?: boolean;
  readonly usage: Usage[];
}

interface ReportFormat {
  readonly flags: readonly string[];
  read(records: readonly unknown[]): HeadlessReport;
}

const Count = z._default(z.int(), 0);

function matching<Value>(schema: z.ZodMiniType<Value>, records: readonly unknown[]): Value[] {
  return records.flatMap((record) => schema.safeParse(record).data ?? []);
}

const ClaudeResult = z.object({
  result: z.optional(z.string()),
  modelUsage: z.record(
    z.string(),
    z.object({
      inputTokens: Count,
      outputTokens: Count,
      cacheReadInputTokens: Count,
      cacheCreationInputTokens: Count,
      costUSD: z.optional(z.number()),
    }),
  ),
});

const claude: ReportFormat = {
  flags: ["--output-format=json"],
  read(records) {
    const { result, modelUsage = {} } = matching(ClaudeResult, records).at(-1) ?? {};
    const usage = Object.entries(modelUsage).map(([model, tokens]) => ({
      model,
      input: tokens.inputTokens + tokens.cacheCreationInputTokens,
      cached: tokens.cacheReadInputTokens,
      written: tokens.cacheCreationInputTokens || undefined,
      output: tokens.outputTokens,
      dollars: tokens.costUSD || undefined,
    }));
    return { text: result, usage };
  },
};

const CodexMessage = z.object({
  type: z.literal("item.completed"),
  item: z.object({ type: z.literal("agent_message"), text: z.string() }),
});
const CodexEnd = z.object({
  type: z.literal("turn.completed"),
  usage: z.object({ input_tokens: Count, cached_input_tokens: Count, output_tokens: Count }),
});

const codex: ReportFormat = {
  flags: ["--json"],
  read(records) {
    const usage = matching(CodexEnd, records).map(({ usage }) => ({
      model: "",
      input: usage.input_tokens - usage.cached_input_tokens,
      cached: usage.cached_input_tokens,
      output: usage.output_tokens,
    }));
    const text = matching(CodexMessage, records).at(-1)?.item.text;
    return { text: usage.length > 0 ? text ?? "" : undefined, usage };
  },
};

const GeminiTokens = z.object({ prompt: Count, cached: Count, candidates: Count, thoughts: Count });
/** Gemini CLI calls its reply `response`, and Qwen Code `result`. */
const GeminiResult = z.object({
  response: z.optional(z.string()),
  result: z.optional(z.string()),
  is_error: z.optional(z.boolean()),
  stats: z.object({ models: z.record(z.string(), z.object({ tokens: GeminiTokens })) }),
});

const gemini: ReportFormat = {
  flags: ["--output-format=json"],
  read(records) {
    const last = matching(GeminiResult, records).at(-1);
    const usage = Object.entries(last?.stats.models ?? {}).map(([model, { tokens }]) => ({
      model,
      input: tokens.prompt - tokens.cached,
      cached: tokens.cached,
      output: tokens.candidates + tokens.thoughts,
    }));
    // Qwen Code reports a provider's error as a success, at the end of its reply.
    const hasFailed = last?.is_error || /\[API Error: [^]*\]\s*$/.test(last?.result ?? "");
    return { text: last?.response ?? last?.result, hasFailed, usage };
  },
};

const OpenCodeText = z.object({ type: z.literal("text"), part: z.object({ text: z.string() }) });
const OpenCodeStep = z.object({
  type: z.literal("step_finish"),
  part: z.object({
    cost: z.optional(z.number()),
    tokens: z.object({
      input: Count,
      output: Count,
      reasoning: Count,
      cache: z.object({ read: Count, write: Count }),
    }),
  }),
});

const opencode: ReportFormat = {
  flags: ["--format=json"],
  read(records) {
    const usage = matching(OpenCodeStep, records).map(({ part: { tokens, cost } }) => ({
      model: "",
      input: tokens.input + tokens.cache.write,
      cached: tokens.cache.read,
      written: tokens.cache.write || undefined,
      output: tokens.output + tokens.reasoning,
      // It says 0 for a model whose price it does not know.
      dollars: cost || undefined,
    }));
    const texts = matching(OpenCodeText, records).map(({ part }) => part.text);
    return { text: usage.length > 0 ? texts.join("\n") : undefined, usage };
  },
};

const PiAnswer = z.object({
  type: z.literal("message_end"),
  message: z.object({
    role: z.literal("assistant"),
    content: z.array(z.object({ text: z.optional(z.string()) })),
    model: z.string(),
    errorMessage: z.optional(z.string()),
    usage: PiUsage,
  }),
});

const pi: ReportFormat = {
  flags: ["--mode", "json"],
  read(records) {
    const answers = matching(PiAnswer, records).map(({ message }) => message);
    const { content, errorMessage } = answers.at(-1) ?? {};
    return {
      text: errorMessage ?? content?.map(({ text = "" }) => text).join(""),
      hasFailed: errorMessage !== undefined,
      usage: answers.map(({ model, usage }) => usageOf(model, usage)),
    };
  },
};

/** By the name of a built-in CLI. Copilot and Continue tell no tokens in any format. */
export const REPORT_FORMATS: Readonly<Record<string, ReportFormat | undefined>> = {
  claude,
  codex,
  gemini,
  qwen: gemini,
  opencode,
  kilo: opencode,
  pi,
};

/** Reads `output`, which is one JSON value, a list of them, or one on each line. */
export function readReport({ read }: ReportFormat, output: string): HeadlessReport {
  return read([parseJson(output) ?? output.split("\n").map(parseJson)].flat(2));
}
