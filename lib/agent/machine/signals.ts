/** What a CLI's own account does to the turn. */
import type { ToolEvent } from "../../protocol/agent_messages.ts";
import type { Signal } from "../evidence/evidence.ts";
import { squash } from "../reply_text.ts";
import type { Step, Turn } from "./state.ts";
import { advance, emit, end, enter, observe, say } from "./transitions.ts";

/** A tool's input and output are there to be shown, and the CLI keeps them whole. */
const MAX_TOOL_TEXT = 64 << 10;

type Of<Type extends Signal["type"]> = Extract<Signal, { type: Type }>;

/** CLIs trim a prompt, expand its tabs, and wrap or extend it. */
function reports(reported: string, prompt: string): boolean {
  return squash(reported).includes(squash(prompt));
}

function onPrompt(step: Step, { text, conversation, joins }: Of<"prompt">): void {
  const { state } = step;
  if (conversation !== state.conversation) emit(step, { type: "conversation", id: conversation });
  state.conversation = conversation;
  let { turn } = state;
  if (joins && turn?.heard) return;
  const fitsTurn = !!turn && turn.phase !== "typing" && reports(text, turn.prompt);
  const late = state.unheard !== undefined && state.sentAt === undefined && !fitsTurn &&
    reports(text, state.unheard);
  state.unheard = undefined;
  if (late) return void (state.deaf = true);

  if (turn?.heard) {
    end(step, turn, { result: turn.stoppedBy && !turn.closing ? "cancelled" : "finished" });
    turn = undefined;
  } else if (turn?.phase === "typing" && !reports(text, turn.prompt)) {
    // The CLI has started a turn by itself. Ours waits for that to end.
    step.effects.push({ type: "abandon" });
    state.queue = [{ id: turn.id, prompt: turn.prompt, attempts: turn.attempts }, ...state.queue];
    state.leftover = { prompt: turn.prompt };
    turn = undefined;
  }
  turn ??= observe(step, text);
  turn.heard = true;
  state.deaf = false;
  enter(step, turn);
  if (turn.phase === "entered") advance(step, turn, "working");
}

function onText(step: Step, turn: Turn, { message, text }: Of<"text">): void {
  if (text === "") return;
  turn.closing = undefined;
  if (turn.reply !== "" && message !== turn.message) {
    say(step, turn, "\n\n");
    turn.lastMessageAt = turn.reply.length;
  }
  turn.message = message;
  say(step, turn, text);
}

function onTool(step: Step, turn: Turn, signal: Of<"tool">): void {
  const known = turn.tools.get(signal.id);
  if (known && (known.status !== "started" || signal.status === "started")) return;
  const json = JSON.stringify(signal.input) ?? "";
  const event: ToolEvent = {
    type: "tool",
    turn: turn.id,
    id: signal.id,
    status: signal.status,
    name: known?.name ?? signal.name ?? "tool",
    input: json.length > MAX_TOOL_TEXT ? json.slice(0, MAX_TOOL_TEXT) : signal.input,
    output: signal.output?.slice(0, MAX_TOOL_TEXT),
  };
  turn.closing = undefined;
  // A person's key in a dialog counts as a refusal until the tool is seen to have run.
  if (signal.status === "completed" && turn.stoppedBy === "denial") turn.stoppedBy = undefined;
  turn.tools = new Map(turn.tools).set(event.id, { ...event, output: undefined });
  emit(step, event);
}

export function onSignal(step: Step, signal: Signal): void {
  if (signal.type === "prompt") return onPrompt(step, signal);
  const { turn, deaf, now } = step.state;
  if (!turn?.heard || deaf) return;
  switch (signal.type) {
    case "text":
      return onText(step, turn, signal);
    case "tool":
      return onTool(step, turn, signal);
    case "stop":
    case "answered":
      turn.closing = signal.type;
      turn.closingAt = now;
      return;
    case "end":
      return end(step, turn, { result: signal.result, error: signal.error });
  }
}
