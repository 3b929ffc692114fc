/** Shows a run as it happens: a line for each event and, on a terminal, the live steps below. */
import type { JournalEvent, RunEvent, RunStatus } from "../../lib/flows/views/types.ts";
import { stepLabel } from "../../lib/flows/views/ways_on.ts";
import type { Question } from "../../lib/store/questions.ts";
import { printable, printableLines } from "../../lib/terminal/printable.ts";
import { note, print, printJson, warn, write } from "../print.ts";
import { narrate } from "./narrator.ts";
import { answerCommand, commandLine, duration, lastWords } from "./wording.ts";

const REDRAW_MS = 200;
const MAX_QUESTION_LINES = 60;

/** An attempt that is under way. */
interface Live {
  readonly label: string;
  readonly attempt: number;
  readonly sinceMs: number;
  /** What it asks, if it is a human step. */
  choices?: string[];
  /** Set once its agent can be attached to. */
  agent?: { attention?: string };
}

/** The reporter of one `run` or `resume`. */
export class Progress implements Disposable {
  readonly #dataDir: string;
  readonly #json: boolean;
  readonly #live = new Map<string, Live>();
  #run = "";
  /** Set only when there is a terminal to draw on. */
  #timer: ReturnType<typeof setInterval> | undefined;
  #rowsDrawn = 0;

  constructor(dataDir: string, json: boolean) {
    this.#dataDir = dataDir;
    this.#json = json;
    if (!json && Deno.stdout.isTerminal() && Deno.env.get("TERM") !== "dumb") {
      this.#timer = setInterval(() => ifHeard(() => this.#redraw()), REDRAW_MS);
    }
  }

  /** Reports one event of the run `id`. */
  show(event: RunEvent, id: string): void {
    this.#run = id;
    ifHeard(() => {
      write(this.#erasure());
      this.#show(event);
      this.#redraw();
    });
  }

  /** Says how the run ended, and what can be done next. */
  conclude(status: RunStatus): void {
    this[Symbol.dispose]();
    ifHeard(() => lastWords(this.#dataDir, status).forEach(this.#json ? note : print));
  }

  /** Takes the live steps off the terminal. */
  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    ifHeard(() => write(this.#erasure()));
  }

  #show(event: RunEvent): void {
    if (event.type === "entry") return this.#showEntry(event);
    if (event.type === "note") return warn(event.message);
    const { step } = event;
    if (event.type === "adopted") return void this.#live.set(step, { ...event, label: step });
    const live = this.#live.get(step)!;
    switch (event.type) {
      case "warning":
        return warn(`${step}: ${event.message}`);
      case "question":
        live.choices = event.question.choices;
        return this.#showQuestion(step, event.question);
      case "waiting":
        if (event.reason) note(printable(`${step} waits: ${event.reason}`));
        return;
      case "pty":
        live.agent = {};
        note(`PTY ${event.socket}`);
        if (!this.#json && !this.#timer) print(`    watch: ${this.#about("attach", step)}`);
        return;
      case "attention": {
        live.agent = { attention: event.reason };
        const answer = `answer with: ${this.#about("attach", step, "--mode", "drive")}`;
        if (event.reason) note(printable(`${step} needs attention: ${event.reason}; ${answer}`));
        if (!event.hasOptions) return;
        note(
          `    or choose an option, which does not mark the step: ${this.#about("answer", step)}`,
        );
      }
    }
  }

  #showEntry(event: JournalEvent): void {
    const { entry, step } = event;
    const isStart = entry.entry_type === "step.attempt.started";
    if (isStart) {
      const label = printable(stepLabel(step!));
      this.#live.set(entry.step_id, { label, attempt: entry.attempt, sinceMs: entry.at_ms });
    } else if (entry.entry_type === "step.completed") this.#live.delete(entry.step_id);
    if (this.#json) return printJson(entry);
    const isDrawnLive = this.#timer && isStart && !entry.payload.not_reused;
    if (!isDrawnLive) narrate(this.#run, event, false).forEach(print);
  }

  #showQuestion(step: string, { name, text, choices }: Question): void {
    const lines = printableLines(text).split("\n");
    const shown = lines.slice(0, MAX_QUESTION_LINES).map((line) => `    | ${line}`);
    if (lines.length > shown.length) {
      shown.push(`    read all ${lines.length} lines: ${this.#about("answer", step)}`);
    }
    note([`? ${step} asks:`, ...shown].join("\n"));
    if (!this.#timer) note(`    answer with: ${answerCommand(this.#dataDir, name, choices)}`);
  }

  /** A command that names `step`. */
  #about(command: string, step: string, ...flags: string[]): string {
    return commandLine(this.#dataDir, command, `${this.#run}/${step}`, ...flags);
  }

  #erasure(): string {
    const rows = this.#rowsDrawn;
    this.#rowsDrawn = 0;
    return rows > 0 ? `\r\x1b[${rows}A\x1b[J` : "";
  }

  #redraw(): void {
    if (!this.#timer) return;
    const size = Deno.consoleSize();
    const columns = size.columns || 80;
    // What scrolls off the top could not be erased.
    const room = (size.rows || 24) - 1;
    let text = this.#erasure();
    const questionsFirst = [...this.#live]
      .sort(([, one], [, other]) => Number(!one.choices) - Number(!other.choices));
    for (const line of questionsFirst.flatMap(([id, live]) => this.#liveLines(id, live))) {
      const rows = Math.ceil(cellsOf(line) / columns);
      if (this.#rowsDrawn + rows > room) break;
      this.#rowsDrawn += rows;
      text += `${line}\n`;
    }
    write(text);
  }

  #liveLines(id: string, { label, attempt, sinceMs, choices, agent }: Live): string[] {
    const elapsed = duration(Date.now() - sinceMs);
    if (choices) {
      const answer = answerCommand(this.#dataDir, `${this.#run}/${id}`, choices);
      return [`? ${label} waits for an answer, ${elapsed}`, `    ${answer}`];
    }
    const doing = agent?.attention ? "needs attention" : "running";
    const line = `> ${label} ${doing}, ${elapsed}${attempt > 1 ? `, attempt ${attempt}` : ""}`;
    if (!agent) return [line];
    return [
      line,
      `    ${this.#about("attach", id, ...agent.attention ? ["--mode", "drive"] : [])}`,
    ];
  }
}

/** A run goes on when its reader has left, as `head` does, or its terminal has closed. */
function ifHeard(tell: () => void): void {
  try {
    tell();
  } catch (error) {
    if (!(error instanceof Error && /os error \d+/.test(error.message))) throw error;
  }
}

/** The width of ids and paths: a mark takes no cell, and an East Asian letter or emoji two. */
function cellsOf(line: string): number {
  const wide = /[\u2e80-\ud7a3\uf900-\ufaff\uff01-\uff60\u{1f300}-\u{3fffd}]/gu;
  return [...line.replace(/\p{M}/gu, "").replace(wide, "  ")].length;
}
