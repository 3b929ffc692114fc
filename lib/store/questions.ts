/**
 * The open questions of human steps, and their answers, as files.
 *
 * Only a run's runner writes its journal, and there may be none. So an answer is a file in the
 * attempt's directory, which the runner journals when it sees it. The questions of all runs are in
 * one directory, so that listing them opens no journal.
 */
import { exists } from "../files.ts";
import { dirname, join } from "../path.ts";
import * as z from "../deps/zod.ts";
import { Failure } from "../failure.ts";
import { makePrivateDir, sessionDir, subdirectories } from "./layout.ts";
import { isHostAlive } from "./lock.ts";
import { createStored, discard, type Format, readStored, writeStored } from "./stored.ts";
import { didYouMean } from "../suggest.ts";

const MAX_NOTE_CHARS = 100_000;
/** The words that `relaykit answer` takes for any dialog. */
const OTHER_WORDS = new Map([["allow", "yes"], ["deny", "no"]]);

const Question = z.object({
  /** `RUN/STEP`. */
  name: z.string(),
  /** Differs each time that the step asks. */
  request: z.string(),
  attempt: z.int(),
  question: z.string(),
  /** All that the person is to see: the question, then the step's inputs. */
  text: z.string(),
  choices: z.array(z.string()),
  askedAt: z.number(),
  /** When the step's `timeoutMs` runs out. */
  expiresAt: z.optional(z.number()),
});
/** What a human step asks. */
export type Question = z.infer<typeof Question>;

const Answer = z.object({
  /** Absent if the runner closed the question: its time ran out, or its run was cancelled. */
  choice: z.optional(z.string()),
  note: z.optional(z.string()),
  by: z.string(),
});
/** What became of a question. */
export type Answer = z.infer<typeof Answer>;

const QUESTION: Format<Question> = { what: "question", version: 1, schema: Question };
const ANSWER: Format<Answer> = { what: "answer", version: 1, schema: Answer };

/** The directory of the open questions of the run `id`. */
export function questionsDir(dataDir: string, id: string): string {
  return join(dataDir, "questions", id);
}

function questionPath(dataDir: string, name: string): string {
  sessionDir(dataDir, name); // Refuses a name that is not safe as a path.
  return join(dataDir, "questions", `${name}.json`);
}

function answerPath(dataDir: string, name: string, attempt: number): string {
  return join(sessionDir(dataDir, name), `attempt-${attempt}`, "answer.json");
}

/** Makes `question` known to everyone who lists them. */
export function postQuestion(dataDir: string, question: Question): void {
  const path = questionPath(dataDir, question.name);
  makePrivateDir(dirname(path));
  writeStored(path, QUESTION, question);
}

/** Takes the question of `name` off the list. */
export function withdrawQuestion(dataDir: string, name: string): void {
  const path = questionPath(dataDir, name);
  discard(path);
  discard(dirname(path)); // Stays if the run has other questions.
}

/** The answer to one attempt of the step `name`, if it has one. */
export function readAnswer(dataDir: string, name: string, attempt: number): Answer | undefined {
  return readStored(answerPath(dataDir, name, attempt), ANSWER);
}

/** Syncs `answer` to disk, unless another came first. Says whether this one counts. */
export function storeAnswer(dataDir: string, question: Question, answer: Answer): boolean {
  return createStored(answerPath(dataDir, question.name, question.attempt), ANSWER, answer);
}

/** The question that the step `name` has open, if any. */
export function openQuestion(dataDir: string, name: string): Question | undefined {
  if (!name.includes("/")) return undefined;
  const question = readStored(questionPath(dataDir, name), QUESTION);
  if (!question || Date.now() >= (question.expiresAt ?? Infinity)) return undefined;
  const answer = answerPath(dataDir, name, question.attempt);
  // The run's directory may have been deleted by hand.
  return exists(dirname(answer)) && !exists(answer) ? question : undefined;
}

/** Every open question, oldest first. One that cannot be read is told to `warn`. */
export function openQuestions(
  dataDir: string,
  warn: (error: unknown) => void = () => {},
): Question[] {
  const namesIn = (dir: string): string[] => {
    try {
      return [...Deno.readDirSync(dir)].map(({ name }) => name);
    } catch {
      return []; // No step has asked yet, or the run's last question has just been answered.
    }
  };
  const questions: Question[] = [];
  for (const run of namesIn(join(dataDir, "questions"))) {
    for (const file of namesIn(questionsDir(dataDir, run))) {
      if (!file.endsWith(".json")) continue;
      try {
        const question = openQuestion(dataDir, `${run}/${file.slice(0, -".json".length)}`);
        if (question) questions.push(question);
      } catch (error) {
        warn(error);
      }
    }
  }
  return questions.sort((a, b) => a.askedAt - b.askedAt);
}

/** What a person says to a question. */
export interface Reply {
  /** A choice, its number from 1, `allow` for yes or `deny` for no. */
  option: string;
  /** If given, the answer counts only for the question that has this id. */
  request?: string;
  /** A note, which later steps can read. */
  text?: string;
  /** Who answers, for the journal. */
  by: string;
}

/**
 * Answers the human step `name`, or throws. Without a live runner the answer waits on disk for
 * `flows resume`.
 */
export function answerQuestion(
  dataDir: string,
  name: string,
  { option, request, text, by }: Reply,
): { choice: string; hasRunner: boolean } {
  const question = openQuestion(dataDir, name);
  if (!question) throw whyClosed(dataDir, name);
  if (request !== undefined && request !== question.request) {
    throw new Failure(`"${name}" now asks another question; read it with 'relaykit answer'`);
  }
  if ((text?.length ?? 0) > MAX_NOTE_CHARS) {
    throw new Failure(`the note is over ${MAX_NOTE_CHARS} characters; name a file in it`, "usage");
  }
  const choice = chosen(question.choices, option);
  if (!storeAnswer(dataDir, question, { choice, note: text, by })) throw whyClosed(dataDir, name);
  return { choice, hasRunner: isHostAlive(join(dataDir, "runs", name.split("/")[0])) };
}

/** Says what became of the latest question of `name`, to someone whose answer comes too late. */
function whyClosed(dataDir: string, name: string): Failure {
  const attempts = subdirectories(sessionDir(dataDir, name))
    .map((dir) => Number(dir.slice("attempt-".length)) || 0);
  const { choice, by } = readAnswer(dataDir, name, Math.max(0, ...attempts)) ?? {};
  if (choice === undefined) {
    return new Failure(`"${name}" has no open question; 'relaykit answer' lists them`);
  }
  const message = `already answered "${choice}" by ${by}; your answer was not used`;
  return new Failure(message, "failed", "already-answered");
}

/** A label comes before a number, since the choices may themselves be numbers. */
function chosen(choices: string[], option: string): string {
  const plain = (word: string): string => word.trim().normalize().toLowerCase();
  const labelled = (label?: string) => choices.find((choice) => plain(choice) === label);
  const numbered = /^\d+$/.test(option) ? choices[Number(option) - 1] : undefined;
  const choice = labelled(plain(option)) ?? numbered ?? labelled(OTHER_WORDS.get(plain(option)));
  if (choice !== undefined) return choice;
  const hint = didYouMean(option, choices) || `; the choices are ${choices.join(", ")}`;
  throw new Failure(`there is no choice "${option}"${hint}`, "usage");
}
