/** Shows a run as it happens: a line for each event and, on a terminal, the live steps below. */
import type { RunEvent } from "../../lib/flows/steps/execution.ts";
import type { Question } from "../../lib/store/questions.ts";
import type { StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { choicesOf } from "../../lib/flows/file/spec.ts";
import type { StepState } from "../../lib/flows/journal/step_state.ts";
import { statusOf } from "../../lib/flows/status.ts";
import { printable, printableLines } from "../../lib/terminal/printable.ts";
import { note, print, printJson, warn, write } from "../print.ts";
import { Narrator } from "./narrator.ts";
import { answerCommand, commandLine, duration, nextSteps, summary } from "./wording.ts";

const REDRAW_MS = 200;
const MAX_QUESTION_LINES = 60;

/** The reporter of one `run` or `resume`. */
export class Progress implements Disposable {
  readonly #run: StoredRun;
  readonly #json: boolean;
  readonly #narrator: Narrator;
  /** For each agent that can be attached to, why it needs a person, if it does. */
  readonly #agents = new Map<string, string | undefined>();
  /** Set only when there is a terminal to draw on. */
  #timer: ReturnType<typeof setInterval> | undefined;
  #rowsDrawn = 0;

  constructor(run: StoredRun, json: boolean) {
    this.#run = run;
    this.#json = json;
    this.#narrator = new Narrator(run, { outputs: false });
    if (!json && Deno.stdout.isTerminal() && Deno.env.get("TERM") !== "dumb") {
      this.#timer = setInterval(() => ifHeard(() => this.#redraw()), REDRAW_MS);
    }
  }

  /** Reports one event. */
  show(event: RunEvent): void {
    ifHeard(() => this.#show(event));
  }

  /** Says how the run ended, and what can be done next. */
  async conclude(): Promise<void> {
    this[Symbol.dispose]();
    const status = await statusOf(this.#run);
    const lines = [summary(status), ...nextSteps(this.#run.dataDir, status)];
    ifHeard(() => lines.forEach(this.#json ? note : print));
  }

  /** Takes the live steps off the terminal. */
  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    ifHeard(() => write(this.#erasure()));
  }

  #show(event: RunEvent): void {
    write(this.#erasure());
    if (event.type === "warning") warn(`${event.step}: ${event.message}`);
    else if (event.type === "question") this.#showQuestion(event.step, event.question);
    else if (event.type === "waiting") {
      if (event.reason) note(printable(`${event.step} waits: ${event.reason}`));
    } else if (event.type === "pty") {
      this.#agents.set(event.step, undefined);
      note(`PTY ${event.socket}`);
      if (!this.#json && !this.#timer) print(`    watch: ${this.#attach(event.step)}`);
    } else if (event.type === "attention") {
      this.#agents.set(event.step, event.reason);
      const answer = `answer with: ${this.#attach(event.step, "--mode", "drive")}`;
      if (event.reason) {
        note(printable(`${event.step} needs attention: ${event.reason}; ${answer}`));
      }
      if (event.hasOptions) {
        const command = commandLine(this.#run.dataDir, "answer", this.#run.sessionName(event.step));
        note(`    or choose an option, which does not mark the step: ${command}`);
      }
    } else {
      const { entry } = event;
      if (entry.entry_type === "step.completed") this.#agents.delete(entry.step_id);
      if (this.#json) return printJson(entry);
      const lines = this.#narrator.tell(entry);
      const drawnLive = this.#timer && entry.entry_type === "step.attempt.started";
      if (!drawnLive) lines.forEach(print);
    }
    this.#redraw();
  }

  #showQuestion(step: string, { name, text, choices }: Question): void {
    const { dataDir } = this.#run;
    const lines = printableLines(text).split("\n");
    const shown = lines.slice(0, MAX_QUESTION_LINES).map((line) => `    | ${line}`);
    if (lines.length > shown.length) {
      shown.push(`    read all ${lines.length} lines: ${commandLine(dataDir, "answer", name)}`);
    }
    note([`? ${step} asks:`, ...shown].join("\n"));
    if (!this.#timer) note(`    answer with: ${answerCommand(dataDir, name, choices)}`);
  }

  #attach(step: string, ...flags: string[]): string {
    return commandLine(this.#run.dataDir, "attach", this.#run.sessionName(step), ...flags);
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
    const { asking, running } = this.#run.state;
    for (const line of [...asking, ...running].flatMap((step) => this.#liveLines(step))) {
      const rows = Math.ceil(cellsOf(line) / columns);
      if (this.#rowsDrawn + rows > room) break;
      this.#rowsDrawn += rows;
      text += `${line}\n`;
    }
    write(text);
  }

  #liveLines({ step, phase, attempt }: StepState): string[] {
    const { id } = step;
    const elapsed = duration(phase.is === "running" ? Date.now() - phase.sinceMs : 0);
    if (step.type === "human") {
      const answer = answerCommand(this.#run.dataDir, this.#run.sessionName(id), choicesOf(step));
      return [`? ${id} waits for an answer, ${elapsed}`, `    ${answer}`];
    }
    const needsPerson = this.#agents.get(id) !== undefined;
    const doing = needsPerson ? "needs attention" : "running";
    const line = `> ${id} ${doing}, ${elapsed}${attempt > 1 ? `, attempt ${attempt}` : ""}`;
    if (!this.#agents.has(id)) return [line];
    return [line, `    ${needsPerson ? this.#attach(id, "--mode", "drive") : this.#attach(id)}`];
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
