/** Carries out, on this machine, the calls that `ssh_sessions.ts` makes on another. */
import { Failure } from "../failure.ts";
import type { Dispatch } from "../ssh/callee.ts";
import type { LocalSession } from "./local_session.ts";
import type { LocalSessions } from "./local_sessions.ts";
import type { Session } from "./session.ts";
import type { SessionHandle } from "./ssh_sessions.ts";

/** The arguments are a typed caller's, who could as well run any command here. */
type Method<Target> = (target: Target, signal: AbortSignal, ...args: never[]) => unknown;

function handleOf(session: Session | undefined): SessionHandle | undefined {
  return session && { name: session.name, id: session.id, warnings: session.warnings };
}

const OF_SESSIONS: Readonly<Record<string, Method<LocalSessions>>> = {
  start: (sessions, _, spec) => sessions.start(spec).then(handleOf),
  restart: (sessions, _, name) => sessions.restart(name).then(handleOf),
  open: (sessions, _, name) => sessions.open(name).then(handleOf),
  find: (sessions, _, name) => sessions.find(name).then(handleOf),
  list: (sessions) => sessions.list(),
  watch: (sessions, signal) => sessions.watch(signal),
  prune: (sessions, _, options) => sessions.prune(options),
  questions: (sessions) => sessions.questions(),
  answerQuestion: (sessions, _, name, reply) => sessions.answerQuestion(name, reply),
};

const OF_SESSION: Readonly<Record<string, Method<LocalSession>>> = {
  info: (session) => session.info(),
  watch: (session, signal) => session.watch(signal),
  enqueue: (session, _, text, options) => session.enqueue(text, options),
  follow: (session, signal, queued) => session.follow(queued, signal),
  events: (session, signal, options: object) => session.events({ ...options, signal }),
  answer: (session, _, request, option, options) => session.answer(request, option, options),
  cancel: (session, _, turn) => session.cancel(turn),
  setMode: (session, _, mode) => session.setMode(mode),
  type: (session, _, keys) => session.type(keys),
  screen: (session, _, options) => session.screen(options),
  inbox: (session, _, action) => session.inbox(action),
  explain: (session) => session.explain(),
  diff: (session, _, turn) => session.diff(turn),
  gone: (session, signal) => session.gone(signal),
  stop: (session) => session.stop(),
};

export function dispatchTo(sessions: LocalSessions): Dispatch {
  return ({ method, session, args }, signal) => {
    if (!Object.hasOwn(session ? OF_SESSION : OF_SESSIONS, method)) {
      throw new Failure(`relaykit on the far side cannot "${method}"; upgrade it`, "denied");
    }
    if (!session) return OF_SESSIONS[method](sessions, signal, ...args as never[]);
    return OF_SESSION[method](sessions.at(session.name, session.id), signal, ...args as never[]);
  };
}
