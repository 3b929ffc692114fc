/** What the keys of `top` do. An action runs beside the screen, and reports on its last row. */
import { installedProfiles } from "../agent/profiles/installed.ts";
import { defaultProfile, readableName, ROOMY_SIZE } from "../client/starting/new_agent.ts";
import { answerRequest, type OpenRequest, optionsFor } from "../client/requests.ts";
import type { Session, Sessions } from "../client/session.ts";
import { describeFork } from "../client/summary.ts";
import { Failure, messageOf } from "../failure.ts";
import type { InboxSummary, SessionInfo } from "../protocol/session_info.ts";
import { diffHeading, PATCH_STYLES, patchLines } from "../turns/diff_text.ts";
import { caveatsOf, describeOption } from "../turns/request_text.ts";
import { type Machine, type Row, whyNoSession } from "./machine.ts";
import { type Field, type Page, rowsOf, selectedRow, type State } from "./state.ts";

/** More of a patch than this is for a pager. */
const MAX_PATCH_LINES = 20_000;

const HELP = `Up, Down, j, k   Select a session
Enter            Drive it; the prefix and d come back here
a                Answer its request, or decide on its failed turn; or the first that anyone has
p                Queue a prompt
c                Cancel its turn
d, D             What its last turn changed; what the whole session did
n, w             Start an agent in this directory; in a new worktree of it
s                A shell where it works
u, U             Undo the last turn that changed files; redo it
f                Fork it into a new worktree
l                Land its work
r                Restart it
x                Stop it
e                Show or hide those that ended over a day ago
q                Quit. The sessions go on`;

export class Actions {
  constructor(private readonly state: State, private readonly changed: () => void) {}

  /** The action of each key in the list. */
  readonly byKey: Readonly<Record<string, () => unknown>> = {
    a: () => this.#answer(),
    p: () => this.#prompt(this.#selected()),
    c: () => this.#cancel(this.#selected()),
    d: () => this.#diff(this.#selected(), "last turn"),
    D: () => this.#diff(this.#selected(), "session"),
    n: () => this.#start(false),
    w: () => this.#start(true),
    s: () => this.state.errand = { row: this.#selected(), command: "exec", flags: [] },
    u: () => this.#undo(this.#selected(), false),
    U: () => this.#undo(this.#selected(), true),
    f: () => this.#fork(this.#selected()),
    l: () => this.#land(this.#selected()),
    e: () => this.state.showsAll = !this.state.showsAll,
    r: () => this.#restart(this.#selected()),
    x: () => this.#stop(this.#selected()),
    "?": () => this.#show({ title: "Keys", lines: HELP.split("\n").map((text) => ({ text })) }),
  };

  /** Runs `work`, and shows the text that it gives, or its error. */
  async run(work: () => unknown): Promise<void> {
    try {
      const said = await work();
      if (typeof said === "string") this.state.message = said;
    } catch (error) {
      this.state.message = messageOf(error);
    }
    this.changed();
  }

  #selected(): Row {
    const row = selectedRow(this.state);
    if (row?.info) return row;
    throw new Failure(row ? whyNoSession(row) : "no session is selected");
  }

  #show(page: Omit<Page, "top" | "height" | "readToEnd">): void {
    this.state.page = { ...page, top: 0, height: 1, readToEnd: false };
  }

  #ask(label: string, submit: (text: string) => unknown, more: Partial<Field> = {}): void {
    this.state.field = { label, text: "", submit: (text) => this.run(() => submit(text)), ...more };
  }

  #answer(): void {
    const selected = selectedRow(this.state);
    const row = [selected, ...rowsOf(this.state)].find((each) => each?.request || failureOf(each));
    if (row && !row.request) return this.#decide(row);
    if (!row?.request) throw new Failure("nothing waits for an answer");
    const { key, label, request } = row;
    const { text, question, options } = request;
    const own = [question, ...options.map(describeOption), ...caveatsOf(request)];
    this.state.selected = key;
    this.#show({
      title: `${label} asks`,
      lines: [{ text, margin: "| " }, { text: "" }, ...own.map((text) => ({ text, style: "1" }))],
      asks: { key, request },
    });
    this.#askOption(row, request);
  }

  #decide(row: Row): void {
    const { id, error } = failureOf(row)!;
    const { behindFailure = 0 } = (row.info as SessionInfo).inbox ?? {};
    this.state.selected = row.key;
    this.#show({
      title: `${row.label}: a turn failed`,
      lines: [{ text: error, margin: "| " }, { text: "" }, {
        text: `Messages that wait behind it: ${behindFailure}`,
        style: "1",
      }],
    });
    this.#ask("r sends it again, g goes on without it, Esc leaves it:", async (key) => {
      this.state.page = undefined;
      if (key !== "r" && key !== "g") return;
      await (await sessionOf(row)).inbox(key === "r" ? { type: "retry", id } : { type: "flush" });
      return key === "r" ? `sent again to ${row.label}` : `${row.label} goes on`;
    }, { oneKey: true });
  }

  #askOption(row: Row, request: OpenRequest): void {
    const send = async (word: string, text?: string): Promise<string> => {
      this.state.page = undefined;
      const { choice, waitsForResume } = await answerRequest(
        sessionsOf(row.machine),
        request,
        word,
        text,
      );
      return `${row.label}: ${choice}${waitsForResume ? "; 'relaykit flows resume' goes on" : ""}`;
    };
    const [, verb, subject] = /^(run|edit): (.*)/s.exec(request.summary ?? "") ?? [];
    const orRule = verb && request.source === "exact" ? "r for a rule, " : "";
    this.#ask(`Answer with a number and Enter, ${orRule}or Esc:`, (word) => {
      if (orRule && word === "r") return this.#askRule(row, verb, subject);
      // The field comes back unless the answer is sent, so that no key falls through to the list.
      this.#askOption(row, request);
      if (word.trim() === "") return;
      const options = optionsFor(request, word);
      const refuses = options.every(({ kind }) => kind.startsWith("reject"));
      if (!refuses && !this.state.page?.readToEnd) return "read to the end first: Space scrolls";
      this.state.field = undefined;
      const needsText = options.find(({ takesText }) => takesText);
      return needsText ? this.#ask(`${needsText.label}:`, (text) => send(word, text)) : send(word);
    });
  }

  #askRule(row: Row, verb: string, subject: string): void {
    this.#ask(`From now on, ${row.label} may ${verb} without asking:`, async (rule) => {
      this.state.page = undefined;
      if (rule.trim() === "") return;
      const rules = verb === "run" ? { allowRun: [rule] } : { allowEdit: [rule] };
      await (await sessionOf(row)).allow(rules);
      return `${row.label} has the rule ${rule}`;
    }, { text: subject });
  }

  #prompt(row: Row): void {
    this.#ask(`Prompt for ${row.label}:`, async (text) => {
      if (text.trim() === "") return;
      await (await sessionOf(row)).prompt(text);
      return `queued for ${row.label}`;
    });
  }

  async #cancel(row: Row): Promise<string> {
    const session = await sessionOf(row);
    const turn = (await session.info()).agent?.turn;
    if (turn === undefined) return `${row.label} is in no turn`;
    await session.cancel(turn);
    return `asked ${row.label} to stop its turn`;
  }

  async #diff(row: Row, extent: "last turn" | "session"): Promise<void> {
    const session = await sessionOf(row);
    const ofTurn = extent === "last turn" && (await session.turns({ last: 1 })).length > 0;
    const diff = await session.diff(ofTurn ? { turn: "last" } : {});
    const patch = patchLines(diff.patch);
    const lines = [
      ...diffHeading(diff).map((text) => ({ text })),
      { text: "" },
      ...patch.slice(0, MAX_PATCH_LINES).map(({ text, kind }) => ({
        text,
        style: PATCH_STYLES[kind],
      })),
    ];
    if (patch.length > MAX_PATCH_LINES) lines.push({ text: "'relaykit diff' shows the rest." });
    // The person may have gone on to something else meanwhile.
    if (!this.state.page && !this.state.field) {
      this.#show({ title: `${row.label}: the ${extent}`, lines });
    }
  }

  /** On another machine, the new agent is like the selected one, and works where that does. */
  async #start(inWorktree: boolean): Promise<void> {
    const row = selectedRow(this.state);
    const far = row?.machine.where.ssh && row.info?.state !== "damaged" ? row.info : undefined;
    const machine = far ? row!.machine : this.state.machines[0];
    const cwd = far?.cwd ?? Deno.cwd();
    const others = far ? [] : installedProfiles(cwd).map(({ name }) => name);
    let profile = "";
    const label = (): string =>
      `New ${profile}${others.length > 1 ? " (Tab changes)" : ""}` +
      `${inWorktree ? " in a worktree" : ""}${
        far ? ` on ${machine.where.ssh}` : ""
      }; first prompt:`;
    const tab = (): void => {
      profile = others[(others.indexOf(profile) + 1) % others.length] ?? profile;
      field.label = label();
    };
    const chosen = Promise.resolve(far?.profile ?? defaultProfile(far ? undefined : cwd));
    // The field opens at once, so that what is typed next cannot be taken for commands.
    this.#ask("New agent:", async (prompt) => {
      profile ||= await chosen;
      const session = await sessionsOf(machine).start({
        nameAfter: readableName(profile, cwd),
        agent: { profile },
        cwd,
        worktree: inWorktree ? {} : undefined,
        size: ROOMY_SIZE,
      });
      if (prompt.trim() !== "") await session.prompt(prompt);
      return [`started ${session.name}`, ...session.warnings].join("; ");
    }, { tab });
    const field = this.state.field!;
    profile = await chosen.catch((error) => {
      this.state.field = undefined;
      throw error;
    });
    field.label = label();
  }

  #undo(row: Row, redo: boolean): void {
    const what = redo ? "Redo what was undone in" : "Undo the last changes of";
    this.#ask(`${what} ${row.label}? y/n`, async (key) => {
      if (key !== "y") return;
      const { turn, files, notes } = await (await sessionOf(row)).undo({ redo });
      const paths = files.map(({ path }) => path).join(", ") || "no file had to change";
      return [`${redo ? "redid" : "undid"} turn ${turn} of ${row.label}: ${paths}`, ...notes].join(
        "; ",
      );
    }, { oneKey: true });
  }

  #fork(row: Row): void {
    const { profile: own, cwd } = row.info as SessionInfo;
    if (!own) throw new Failure(`${row.label} has no agent to fork`);
    const installed = row.machine.where.ssh ? [] : installedProfiles(cwd).map(({ name }) => name);
    const profiles = [...new Set([own, ...installed])];
    let at = 0;
    const label = (): string =>
      `Fork ${row.label} to ${profiles[at]}${profiles.length > 1 ? " (Tab changes)" : ""}; prompt:`;
    const tab = (): void => {
      at = (at + 1) % profiles.length;
      this.state.field!.label = label();
    };
    this.#ask(label(), async (text) => {
      const options = {
        agent: at > 0 ? profiles[at] : undefined,
        prompt: text.trim() ? text : undefined,
      };
      const forked = await (await sessionOf(row)).fork(options);
      return [describeFork(row.label, forked), ...forked.notes, ...forked.session.warnings].join(
        "; ",
      );
    }, { tab });
  }

  #land(row: Row): void {
    const base = (row.info as SessionInfo).task?.base ?? "its base";
    this.#ask(`Land ${row.label} on ${base}? y, s squashed, p as a pull request, n`, (key) => {
      const flags = new Map([["y", []], ["s", ["--squash"]], ["p", ["--pr"]]]).get(key);
      if (flags) this.state.errand = { row, command: "land", flags };
    }, { oneKey: true });
  }

  async #restart({ machine, name, label }: Row): Promise<string> {
    const { warnings } = await sessionsOf(machine).restart(name);
    return [`restarted ${label}`, ...warnings].join("; ");
  }

  #stop(row: Row): void {
    this.#ask(`Stop ${row.label}? y/n`, async (key) => {
      if (key !== "y") return;
      await (await sessionOf(row)).stop();
      return `stopped ${row.label}`;
    }, { oneKey: true });
  }
}

/** The failed turn that the session of `row` rests after, if it does. */
function failureOf(row: Row | undefined): InboxSummary["failed"] {
  const info = row?.info;
  return info?.state === "running" && info.agent?.state === "failed"
    ? info.inbox?.failed
    : undefined;
}

function sessionsOf({ sessions, where }: Machine): Sessions {
  if (sessions) return sessions;
  throw new Failure(`${where.ssh} cannot be reached now`, "unreachable");
}

/** The session that `row` showed, and not a later one of its name. */
export async function sessionOf({ machine, name, info }: Row): Promise<Session> {
  const session = await sessionsOf(machine).open(name);
  if (info?.state !== "damaged" && session.id === info?.id) return session;
  throw new Failure(`another session has taken the place of "${name}"`);
}
