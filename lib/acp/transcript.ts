/** Draws an agent's turns as session updates: whole from their records, or event by event. */
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { SessionEvent } from "../protocol/events.ts";
import type { Source } from "../protocol/turn_end.ts";
import { TurnFold } from "../turns/fold.ts";
import type { Part, ToolPart, TurnRecord } from "../turns/record.ts";
import { progressOf, toolCallOf } from "./tool_calls.ts";

/** How much the editor has been sent of one turn. */
interface Shown {
  readonly turn: TurnRecord;
  readonly calls: Set<string>;
  reply: string;
  /** Counts the reply's messages: text that follows a tool call starts a new one. */
  message: number;
}

export class Transcript {
  readonly #fold = new TurnFold();
  readonly #shown = new WeakMap<TurnRecord, Shown>();
  /** The turn whose prompt is the last that the editor shows. */
  #heading: string | undefined;

  constructor(private readonly streamScreen: boolean) {}

  /** Notes that the editor shows the prompt of `turn` by itself, having sent it. */
  promptedByEditor(turn: string): void {
    this.#heading = turn;
  }

  /** The updates for `event`. Whatever a turn says stands under its own prompt. */
  updatesFor(event: SessionEvent): SessionUpdate[] {
    const { turn, part } = this.#fold.add(event);
    if (!turn) return [];
    const hasReachedAgent = event.type === "turn" && event.state !== "queued";
    return this.#underPrompt(turn, hasReachedAgent, (shown) => {
      switch (event.type) {
        case "text":
        case "thought":
          return this.#partUpdates(shown, { type: event.type, text: event.text });
        case "retract":
          return retraction(shown, event.keep);
        case "usage":
          return contextUpdates(turn);
        case "end":
          return restOfReply(shown);
        default:
          return part ? this.#partUpdates(shown, part) : [];
      }
    });
  }

  /** The updates for the turns among `events`, as they now stand. Dropped text is left out. */
  catchUp(events: readonly SessionEvent[]): SessionUpdate[] {
    const turns = new Set(events.flatMap((event) => this.#fold.add(event).turn ?? []));
    return [...turns].flatMap((turn) => this.updatesOf(turn));
  }

  /** The updates for a turn of which the editor has been sent nothing. */
  updatesOf(turn: TurnRecord): SessionUpdate[] {
    return this.#underPrompt(turn, turn.submitted, (shown) => [
      ...turn.parts.flatMap((part) =>
        part.type === "tool" && part.status !== "started"
          ? [
            toolUpdate(shown, { ...part, status: "started", output: undefined }),
            toolUpdate(shown, part),
          ]
          : this.#partUpdates(shown, part)
      ),
      ...contextUpdates(turn),
    ]);
  }

  #underPrompt(
    turn: TurnRecord,
    evenIfSilent: boolean,
    draw: (shown: Shown) => SessionUpdate[],
  ): SessionUpdate[] {
    const shown = this.#shown.get(turn) ?? { turn, calls: new Set(), reply: "", message: 1 };
    this.#shown.set(turn, shown);
    // A prompt that is shown again, and what follows it, are new messages.
    const heading = this.#heading === turn.id ? [] : [promptChunk(shown)];
    const updates = draw(shown);
    if (updates.length === 0 && !evenIfSilent) return [];
    this.#heading = turn.id;
    return [...heading, ...updates];
  }

  #partUpdates(shown: Shown, part: Part): SessionUpdate[] {
    const { turn } = shown;
    switch (part.type) {
      case "text": {
        const { source = "screen", result } = turn;
        if (source === "screen" && !result && !this.streamScreen) return [];
        shown.reply += part.text;
        return [chunk(shown, part.text, { source })];
      }
      case "thought":
        return [{
          sessionUpdate: "agent_thought_chunk",
          messageId: `${turn.id}/thought/${shown.message}`,
          content: { type: "text", text: part.text },
          _meta: exactIn(turn),
        }];
      case "plan": {
        const entries = part.entries
          .map(({ text, status }) => ({ content: text, status, priority: "medium" as const }));
        return [{ sessionUpdate: "plan", entries, _meta: exactIn(turn) }];
      }
      case "tool":
        return [toolUpdate(shown, part)];
      case "notice":
        return []; // The editor is told of it with the agent's status.
    }
  }
}

function exactIn(turn: TurnRecord): { relaykit: object } {
  return { relaykit: { turn: turn.id, source: "exact" } };
}

function promptChunk(shown: Shown): SessionUpdate {
  const { id, prompt, by } = shown.turn;
  return {
    sessionUpdate: "user_message_chunk",
    messageId: `${id}/prompt/${++shown.message}`,
    content: { type: "text", text: prompt },
    _meta: { relaykit: { turn: id, by } },
  };
}

function chunk(
  { turn, message }: Shown,
  text: string,
  meta: { source: Source; replaces?: true },
): SessionUpdate {
  return {
    sessionUpdate: "agent_message_chunk",
    messageId: `${turn.id}/${message}`,
    content: { type: "text", text },
    _meta: { relaykit: { turn: turn.id, ...meta } },
  };
}

function contextUpdates(turn: TurnRecord): SessionUpdate[] {
  const { used = 0, size } = turn.context ?? {};
  return size ? [{ sessionUpdate: "usage_update", used, size, _meta: exactIn(turn) }] : [];
}

/** ACP cannot take text back, so it is marked as dropped, and what follows is a new message. */
function retraction(shown: Shown, keep: number): SessionUpdate[] {
  const { id } = shown.turn;
  if (keep >= shown.reply.length) return [];
  const dropped = shown.reply.length - keep;
  shown.reply = shown.reply.slice(0, keep);
  const mark: SessionUpdate = {
    sessionUpdate: "agent_message_chunk",
    messageId: `${id}/${++shown.message}`,
    content: { type: "text", text: "\n\nrelaykit: the agent dropped that last text\n\n" },
    _meta: { relaykit: { turn: id, source: "relaykit", retracts: dropped } },
  };
  shown.message++;
  return [mark];
}

function toolUpdate(shown: Shown, call: ToolPart): SessionUpdate {
  const _meta = exactIn(shown.turn);
  if (!shown.calls.has(call.id)) {
    shown.calls.add(call.id);
    shown.message++;
    return { sessionUpdate: "tool_call", ...toolCallOf(call), _meta };
  }
  // A call starts a second time when a user's hook has changed its input.
  const change = call.status === "started" ? toolCallOf(call) : progressOf(call);
  return { sessionUpdate: "tool_call_update", ...change, _meta };
}

function restOfReply(shown: Shown): SessionUpdate[] {
  const { reply, source = "screen" } = shown.turn;
  const sent = shown.reply;
  if (sent.startsWith(reply)) return [];
  if (reply.startsWith(sent)) return [chunk(shown, reply.slice(sent.length), { source })];
  // The screen was redrawn under what had been sent, and ACP cannot take text back.
  shown.message++;
  return [chunk(shown, `\n\n${reply}`, { source, replaces: true })];
}
