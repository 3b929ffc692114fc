/** One queue of all that waits for an answer: agents' dialogs, and flows' human steps. */
import { Failure } from "../failure.ts";
import type { DialogRequest, Option } from "../protocol/agent_messages.ts";
import type { Listed } from "../protocol/session_info.ts";
import { didYouMean } from "../suggest.ts";
import type { Sessions, StepQuestion } from "./session.ts";

/** Something that a session or a human step asks. */
export interface OpenRequest extends Omit<DialogRequest, "type" | "kind"> {
  readonly name: string;
  readonly kind: DialogRequest["kind"] | "step";
  /** In milliseconds since 1970. */
  readonly askedAt: number;
}

export function requestOf(session: Listed): OpenRequest | undefined {
  if (session.state !== "running" || !session.request) return undefined;
  const { type: _type, seq: _seq, from: _from, at: askedAt, ...request } = session.request;
  return { name: session.name, ...request, askedAt };
}

export function stepRequest(
  { name, request, question, text, choices, askedAt }: StepQuestion,
): OpenRequest {
  const options = choices.map((label, index): Option => ({
    id: `${index + 1}`,
    label,
    kind: "other",
  }));
  return { name, request, kind: "step", question, text, options, askedAt };
}

/** Every open request, oldest first. */
export async function openRequests(sessions: Sessions): Promise<OpenRequest[]> {
  const [rows, questions] = await Promise.all([sessions.list(), sessions.questions()]);
  const all = [...rows.flatMap((row) => requestOf(row) ?? []), ...questions.map(stepRequest)];
  return all.sort((a, b) => a.askedAt - b.askedAt);
}

/** What `name` asks, if anything. Throws if there is neither such a session nor such a question. */
export async function openRequest(
  sessions: Sessions,
  name: string,
): Promise<OpenRequest | undefined> {
  const questions = name.includes("/") ? await sessions.questions() : [];
  const question = questions.find((each) => each.name === name);
  if (question) return stepRequest(question);
  // A human step that has been answered never had a session.
  const session = name.includes("/") ? await sessions.find(name) : await sessions.open(name);
  return session && requestOf(await session.info());
}

/** What became of an answer. */
export interface Answered {
  /** The label of what was chosen. */
  readonly choice: string;
  /** The step's run has no runner, so the answer waits for `flows resume`. */
  readonly waitsForResume: boolean;
}

/**
 * Answers `request` and no other: if that one is gone or has changed, nothing is typed and it throws.
 * `word` is a number, a label, `allow` or `deny`; or several numbers, as `1,3`.
 */
export async function answerRequest(
  sessions: Sessions,
  request: OpenRequest,
  word: string,
  text?: string,
): Promise<Answered> {
  const { name } = request;
  if (request.kind === "step") {
    const reply = { option: word, request: request.request, text };
    const { choice, hasRunner } = await sessions.answerQuestion(name, reply);
    return { choice, waitsForResume: !hasRunner };
  }
  const options = optionsFor(request, word);
  const takesText = options.find((option) => option.takesText);
  if (takesText && !text) throw new Failure(`"${takesText.label}" needs --text`, "usage");
  if (!takesText && text !== undefined && !options[0].kind.startsWith("reject")) {
    throw new Failure(`"${options[0].label}" takes no text; send that as a prompt`, "usage");
  }
  const ids = [...new Set(options.map(({ id }) => id))].join(",");
  await (await sessions.open(name)).answer(request.request, ids, { text });
  return { choice: options.map(({ label }) => label).join(", "), waitsForResume: false };
}

/** The options of `request` that `word` stands for. Throws if it stands for none. */
export function optionsFor(request: OpenRequest, word: string): Option[] {
  const several = /^\d+(\s*,\s*\d+)+$/.test(word.trim());
  if (several && !request.multiple) throw new Failure("this request takes one option", "usage");
  return (several ? word.split(",") : [word]).map((each) => optionFor(request, each));
}

function optionFor({ options, kind: asked }: OpenRequest, word: string): Option {
  const plain = (text: string): string => text.trim().normalize().toLowerCase();
  const wanted = plain(word);
  // These two words mean this once, even where an option that lasts has such a label.
  const kind = wanted === "allow" ? "allow_once" : wanted === "deny" ? "reject_once" : undefined;
  const ofKind = options.filter((option) => option.kind === kind);
  // The choices of a question all let the agent go on, and only their words tell them apart.
  const isChoice = asked === "dialog" && kind === "allow_once" && ofKind.length > 1;
  const found = kind ? isChoice ? undefined : ofKind[0] : options.find(({ id }) => id === wanted) ??
    options.find(({ label }) => plain(label) === wanted);
  if (found) return found;
  const listed = options.map(({ id, label }) => `${id} (${label})`).join(", ");
  const hint = didYouMean(word, options.map(({ label }) => label)) || `; the options are ${listed}`;
  const lack = isChoice
    ? "this is a choice, not an approval"
    : kind
    ? `no option is known to ${wanted} just this once`
    : `there is no option "${word}"`;
  throw new Failure(`${lack}${hint}`, "usage");
}
