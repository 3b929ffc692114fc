/** Turns an agent's events, live or from the turn log, into session updates. */
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { AgentEvent, ToolEvent } from "../protocol/agent_messages.ts";
import type { Source, TurnEnd } from "../protocol/turn_end.ts";
import { progressOf, toolCallOf } from "./tool_calls.ts";

interface OpenTurn {
  readonly id: string;
  readonly prompt: string;
  readonly by: "caller" | "person" | "agent";
  /** The first event of each call. */
  readonly calls: Map<string, ToolEvent>;
  /** As much of the reply as has been sent. */
  sent: string;
  /** Counts the reply's messages: text that follows a tool call starts a new one. */
  message: number;
}

export class Transcript {
  readonly #turns = new Map<string, OpenTurn>();
  /** The turn whose prompt is the last that the editor shows. */
  #heading: string | undefined;

  constructor(private readonly streamScreen: boolean) {}

  /** Notes that the editor shows the prompt of `turn` by itself, having sent it. */
  promptedByEditor(turn: string): void {
    this.#heading = turn;
  }

  /** The updates for `event`. Whatever a turn says stands under its own prompt. */
  updatesFor(event: AgentEvent): SessionUpdate[] {
    if (event.type === "prompt" && !this.#turns.has(event.turn)) {
      const { turn: id, text: prompt, by } = event;
      this.#turns.set(id, { id, prompt, by, calls: new Map(), sent: "", message: 1 });
    }
    const turn = "turn" in event && event.turn ? this.#turns.get(event.turn) : undefined;
    if (!turn) return [];
    // A prompt that is shown again, and what follows it, are new messages.
    const heading = this.#heading === turn.id ? [] : [promptChunk(turn)];
    const updates = this.#said(turn, event);
    if (updates.length === 0 && (event.type !== "turn" || event.state === "queued")) return [];
    this.#heading = turn.id;
    return [...heading, ...updates];
  }

  #said(turn: OpenTurn, event: AgentEvent): SessionUpdate[] {
    switch (event.type) {
      case "text":
        if (event.source === "screen" && !this.streamScreen) return [];
        turn.sent += event.text;
        return [chunk(turn, event.text, { source: event.source })];
      case "retract":
        return retraction(turn, event.keep);
      case "thought":
        return [{
          sessionUpdate: "agent_thought_chunk",
          messageId: `${turn.id}/thought/${turn.message}`,
          content: { type: "text", text: event.text },
          _meta: exactIn(turn),
        }];
      case "plan": {
        const entries = event.entries
          .map(({ text, status }) => ({ content: text, status, priority: "medium" as const }));
        return [{ sessionUpdate: "plan", entries, _meta: exactIn(turn) }];
      }
      case "usage": {
        const { used, size } = event;
        return size ? [{ sessionUpdate: "usage_update", used, size, _meta: exactIn(turn) }] : [];
      }
      case "tool":
        return [toolUpdate(turn, event)];
      case "end":
        this.#turns.delete(turn.id);
        return restOfReply(turn, event);
      default:
        return [];
    }
  }
}

function exactIn(turn: OpenTurn): { relaykit: object } {
  return { relaykit: { turn: turn.id, source: "exact" } };
}

function promptChunk(turn: OpenTurn): SessionUpdate {
  return {
    sessionUpdate: "user_message_chunk",
    messageId: `${turn.id}/prompt/${++turn.message}`,
    content: { type: "text", text: turn.prompt },
    _meta: { relaykit: { turn: turn.id, by: turn.by } },
  };
}

function chunk(
  turn: OpenTurn,
  text: string,
  meta: { source: Source; replaces?: true },
): SessionUpdate {
  return {
    sessionUpdate: "agent_message_chunk",
    messageId: `${turn.id}/${turn.message}`,
    content: { type: "text", text },
    _meta: { relaykit: { turn: turn.id, ...meta } },
  };
}

/** ACP cannot take text back, so it is marked as dropped, and what follows is a new message. */
function retraction(turn: OpenTurn, keep: number): SessionUpdate[] {
  if (keep >= turn.sent.length) return [];
  const dropped = turn.sent.length - keep;
  turn.sent = turn.sent.slice(0, keep);
  const mark: SessionUpdate = {
    sessionUpdate: "agent_message_chunk",
    messageId: `${turn.id}/${++turn.message}`,
    content: { type: "text", text: "\n\nrelaykit: the agent dropped that last text\n\n" },
    _meta: { relaykit: { turn: turn.id, source: "relaykit", retracts: dropped } },
  };
  turn.message++;
  return [mark];
}

function toolUpdate(turn: OpenTurn, event: ToolEvent): SessionUpdate {
  const _meta = exactIn(turn);
  const start = turn.calls.get(event.id);
  if (start && event.status !== "started") {
    return { sessionUpdate: "tool_call_update", ...progressOf(event, start), _meta };
  }
  turn.calls.set(event.id, event);
  // A user's hook has changed the call's input.
  if (start) return { sessionUpdate: "tool_call_update", ...toolCallOf(event), _meta };
  turn.message++;
  return { sessionUpdate: "tool_call", ...toolCallOf(event), _meta };
}

function restOfReply(turn: OpenTurn, { reply, source }: TurnEnd): SessionUpdate[] {
  if (turn.sent.startsWith(reply)) return [];
  if (reply.startsWith(turn.sent)) return [chunk(turn, reply.slice(turn.sent.length), { source })];
  // The screen was redrawn under what had been sent, and ACP cannot take text back.
  turn.message++;
  return [chunk(turn, `\n\n${reply}`, { source, replaces: true })];
}
