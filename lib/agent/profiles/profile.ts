/** What relaykit knows about one agent CLI. docs/profiles.md describes each field. */
import * as z from "../../deps/zod.ts";
import { Failure, messageOf } from "../../failure.ts";
import { BUILT_IN_PROFILES } from "../clis/catalogue.ts";

/** The newest profile format that this release reads. */
export const PROFILE_VERSION = 1;
const MAX_PATTERN_LENGTH = 2000;
const CLI_NAMES = [...BUILT_IN_PROFILES.keys()];
/** The CLIs that take MCP servers at launch, as their own profiles say. */
const MCP_NAMES = CLI_NAMES.filter((name) =>
  BUILT_IN_PROFILES.get(name)!.includes(`"mcp": "${name}"`)
);

function faultOfPattern(source: string): string | undefined {
  if (source.length > MAX_PATTERN_LENGTH) return `is longer than ${MAX_PATTERN_LENGTH} characters`;
  try {
    return new RegExp(source).test("") ? "matches empty text, and so every screen" : undefined;
  } catch (error) {
    return `is not valid (${messageOf(error)})`;
  }
}

const Pattern = z.pipe(
  z.string().check((context) => {
    const message = faultOfPattern(context.value);
    if (message) context.issues.push({ code: "custom", message, input: context.value });
  }),
  z.transform((source) => new RegExp(source)),
);
const Words = z.array(z.string());
const Variables = z.record(z.string(), z.string());
const Count = z.int().check(z.gte(0), z.lte(10_000));

function holding(placeholder: string): typeof Words {
  return Words.check(z.refine(
    (words) => words.some((word) => word.includes(placeholder)),
    `must hold ${placeholder}`,
  ));
}

const Mode = z.strictObject({
  id: z.string(),
  name: z.string(),
  shows: Pattern,
  args: z.optional(Words),
  onlyAtStart: z.optional(z.boolean()),
});
export type Mode = z.infer<typeof Mode>;

const ScreenPatterns = z.strictObject({
  prompt: z.optional(Pattern),
  input: z.optional(Pattern.check(
    z.refine(({ source }) => source.includes("(?<draft>"), "needs a group (?<draft>...)"),
  )),
  showsCursor: z.optional(z.boolean()),
  holdsCursor: z.optional(z.boolean()),
  placeholder: z.optional(Pattern),
  suggests: z.optional(z.boolean()),
  commandMode: z.optional(Pattern),
  shellDraft: z.optional(Pattern),
  starting: z.optional(Pattern),
  working: z.optional(Pattern),
  workingTitle: z.optional(Pattern),
  approval: z.optional(Pattern),
  dialogStart: z.optional(Pattern),
  question: z.optional(Pattern),
  buttons: z.optional(Pattern),
  pointer: z.optional(Pattern),
  scrollBar: z.optional(Pattern),
  ticking: z.optional(Pattern),
  login: z.optional(Pattern),
  refusalField: z.optional(Pattern),
  limitWait: z.optional(Pattern),
  limitMenu: z.optional(Pattern),
  model: z.optional(Pattern),
  worktree: z.optional(Pattern),
  modes: z.optional(z.array(Mode)),
  image: z.optional(Pattern),
  noConversation: z.optional(Pattern),
  echo: z.optional(Pattern),
  ignore: z.optional(Pattern),
  margin: z.optional(Pattern),
  error: z.optional(Pattern),
  wrapMargin: z.optional(Count),
}).check(z.refine(
  ({ prompt, input }) => !prompt !== !input,
  "needs either prompt or input, and not both",
));
export type ScreenPatterns = z.infer<typeof ScreenPatterns>;

const Keys = z.prefault(
  z.strictObject({
    cancel: z._default(Words, ["\x03"]),
    stopSubagents: z.optional(Words),
    refuse: z._default(z.array(z.strictObject({ dialog: Pattern, key: z.string() })), []),
    reason: z.optional(z.strictObject({ label: Pattern, key: z.string() })),
    unqueue: z.optional(z.strictObject({ screen: Pattern, key: z.string() })),
    nextMode: z._default(z.string(), "\x1b[Z"),
    modeWaits: z._default(z.boolean(), false),
    insert: z._default(Words, ["i"]),
    clear: z._default(Words, ["\x15"]),
    commands: z.prefault(z.nullable(Pattern), "^\\s*(!|/\\w)"),
    enterDelayMs: z._default(Count, 150),
    doubled: z.optional(z.strictObject({ pattern: Pattern, over: Count })),
    afterBackslash: z.optional(z.string()),
    picked: z._default(Words, []),
    pasteInPieces: z._default(z.boolean(), false),
  }),
  {},
);

const HeadlessCommand = Words.check(z.minLength(1, "must name a program"));
/** With `confine`, the command gets what takes that built-in CLI's tools away. */
const Headless = z.union(
  [HeadlessCommand, z.strictObject({ command: HeadlessCommand, confine: z.enum(CLI_NAMES) })],
  `must be a list of words, or a "command" with a "confine" of ${CLI_NAMES.join(", ")}`,
);

const OptionRule = z.strictObject({
  dialog: z.optional(Pattern),
  label: z.optional(Pattern),
  inTurn: z.optional(z.boolean()),
  kind: z.enum(["allow_once", "allow_always", "reject_once", "reject_always", "other", "hidden"]),
});

const Arguments = z.prefault(
  z.strictObject({
    switches: z._default(Words, []),
    lists: z._default(Words, []),
    once: z._default(Words, []),
    conversation: z._default(Words, []),
    ifKnown: z._default(Words, []),
    mode: z._default(Words, []),
    permissions: z._default(Words, []),
    directory: z._default(Words, []),
    worktree: z._default(Words, []),
    wordIsDirectory: z._default(z.boolean(), false),
    wordsArePrompt: z._default(z.boolean(), false),
  }),
  {},
);

export const Profile = z.strictObject({
  version: z.optional(z.literal(PROFILE_VERSION)),
  description: z._default(z.string(), ""),
  command: Words.check(z.minLength(1, "must name a program")),
  env: z._default(Variables, {}),
  model: z.optional(holding("{model}")),
  resume: z.optional(holding("{conversation}")),
  fork: z.optional(holding("{conversation}")),
  account: z._default(Words, []),
  asking: z.optional(
    z.strictObject({ args: z._default(Words, []), env: z._default(Variables, {}) }),
  ),
  clearCommands: z._default(Words, []),
  headless: z.optional(Headless),
  mcp: z.optional(z.enum(MCP_NAMES)),
  mcpSetup: z.optional(z.string()),
  evidence: z.optional(z.enum(CLI_NAMES)),
  screen: ScreenPatterns,
  keys: Keys,
  models: z._default(Words, []),
  slashCommands: z._default(z.record(z.string().check(z.regex(/^[\w-]+$/)), z.string()), {}),
  signIn: z.optional(Words),
  signInError: z.optional(Pattern),
  testedVersion: z.optional(z.string()),
  options: z._default(z.array(OptionRule), []),
  arguments: Arguments,
});
export type Profile = z.infer<typeof Profile> & {
  readonly name: string;
  /** The user's file, if there is one. */
  readonly file?: string;
};

/** Compiles the value of `--prompt-pattern`. */
export function promptPattern(source: string): RegExp {
  const fault = faultOfPattern(source);
  if (fault) throw new Failure(`the prompt pattern ${fault}; try one like '>>> ?$'`, "usage");
  return new RegExp(source);
}
