/** Continue: its verbose log, and its saved session. This version reads hooks but never runs them. */
import { join } from "node:path";
import * as z from "../../../deps/zod.ts";
import type { Evidence, Signal } from "../../evidence/evidence.ts";
import type { LaunchContext } from "../cli.ts";
import { tokensIn } from "./answer.ts";
import { linkHome } from "./home.ts";
import { Log, type LogLine } from "./log.ts";
import { ServerStart } from "./server_start.ts";
import { Sessions } from "./sessions.ts";
import { ContinueTurn } from "./turns.ts";

const Opening = z.object({ sessionId: z.string().check(z.regex(/^[\w-]+$/)) });

export function openContinue(launch: LaunchContext): Evidence {
  const home = linkHome(launch);
  const log = new Log(join(home, "logs"));
  const sessions = new Sessions(launch);
  const servers = new ServerStart();
  /** The process that shows the screen. Continue starts another when it has updated itself. */
  let own: { process: string; session: string } | undefined;
  let turn: ContinueTurn | undefined;
  /** The lines from a prompt on, while its session cannot be read. */
  let waiting: LogLine[] = [];
  /** A time before the last prompt was saved. */
  let checkedAt = 0;

  return {
    launch: { args: ["--verbose"], env: { CONTINUE_GLOBAL_DIR: home } },
    get origin(): string {
      return log.path;
    },
    get connecting(): boolean {
      return servers.isUnderWay;
    },
    turnEnded(): void {
      turn = undefined;
    },
    *poll(): Generator<Signal> {
      const lines = [...waiting, ...log.read()];
      waiting = [];
      for (const [at, line] of lines.entries()) {
        servers.take(line.message);
        if (line.message === "Initializing ChatHistoryService" && !turn) {
          const session = Opening.safeParse(line.data).data?.sessionId;
          if (session) own = { process: line.process, session };
        }
        if (line.process !== own?.process) continue;
        if (line.message === "Received chunk") yield* tokensIn(line.data);
        if (line.message === "Context usage check") checkedAt = line.at;
        if (line.message === "Starting chat response stream") {
          own.session = sessions.savedSince(checkedAt, own.session);
          const text = sessions.lastPrompt(own.session);
          if (text === undefined) {
            waiting = lines.slice(at);
            return;
          }
          yield { type: "prompt", text, conversation: own.session };
          turn = new ContinueTurn();
        } else if (turn) yield* turn.take(line);
      }
    },
  };
}
