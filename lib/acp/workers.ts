/** Puts what an agent's workers ask to that agent's editor, each under its worker's name. */
import { remedyFor, type Whereabouts } from "../client/command_line.ts";
import type { Session, Sessions } from "../client/session.ts";
import type { SessionInfo } from "../protocol/session_info.ts";
import { worksUnder } from "../workers/tree.ts";
import { Dialogs } from "./dialogs.ts";
import type { Editor, Question } from "./editor.ts";

/** A host refuses an answer while it presses other keys, which takes less than this. */
const ASK_AGAIN_MS = 500;

/** Follows the workers of `lead`, and theirs, until `signal` aborts. */
export async function relayWorkers(
  sessions: Sessions,
  lead: Session,
  editor: Editor,
  where: Whereabouts,
  signal: AbortSignal,
): Promise<void> {
  const own = await lead.info();
  if (!own.labels?.leadId) return;
  const followed = new Set<string>();
  const told = new Set<string>();
  for await (const row of sessions.watch(signal)) {
    if (row.state !== "running" || !worksUnder(own, row)) continue;
    const { name, id, epoch, obstacle } = row;
    if (!followed.has(`${id}/${epoch}`)) {
      followed.add(`${id}/${epoch}`);
      // What cannot be followed can still be answered with `relaykit answer`.
      askAbout(sessions, row, editor, signal).catch(() => {});
    }
    if (obstacle?.kind !== "login" && obstacle?.kind !== "screen") continue;
    const news = `the worker ${name} waits, since ${obstacle.text}`;
    if (!told.has(news)) editor.tell(`${news}; \`${remedyFor(where, name, obstacle)}\` takes over`);
    told.add(news);
  }
}

/** Asks about each dialog of one worker, for as long as it has its present host. */
async function askAbout(
  sessions: Sessions,
  info: SessionInfo,
  editor: Editor,
  signal: AbortSignal,
): Promise<void> {
  const { name, seq } = info;
  const worker = await sessions.open(name);
  const stillAsks = (fault: string): void =>
    editor.tell(`the worker ${name} still waits (${fault}); \`relaykit answer\` shows for what`);
  const dialogs = new Dialogs({
    get gone(): boolean {
      return editor.gone;
    },
    hasForms: editor.hasForms,
    fillIn: (message, form, _call, withdrawn) =>
      editor.fillIn(`${name}: ${message}`, form, undefined, withdrawn),
    ask: (question, withdrawn) => editor.ask(underName(name, question), withdrawn),
  }, {
    chosen({ request }, option, text): void {
      worker.answer(request, option, { text }).catch(() => {
        dialogs.refused(request);
        // An editor that answers by itself would otherwise spin while the host is busy.
        setTimeout(() => dialogs.offer(() => true), ASK_AGAIN_MS);
      });
    },
    // The dialog stays open in the one queue: a dismissal is not a refusal.
    unanswered: (_dialog, fault) => fault && stillAsks(fault),
  });
  try {
    for await (const event of worker.events({ after: "last-turn", until: "host", signal })) {
      dialogs.see(event);
      // Earlier dialogs have been answered, but their tool calls may be asked about again.
      if (event.seq >= seq) dialogs.offer(() => true);
    }
  } finally {
    dialogs.forget();
  }
}

function underName(worker: string, question: Question): Question {
  const { toolCall, _meta } = question;
  return {
    ...question,
    toolCall: {
      ...toolCall,
      // Two CLIs may give their calls the same id.
      toolCallId: `${worker}/${toolCall.toolCallId}`,
      title: `${worker}: ${toolCall.title}`,
    },
    _meta: { relaykit: { ..._meta?.relaykit as object, worker } },
  };
}
