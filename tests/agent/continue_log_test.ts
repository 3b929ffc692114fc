import { assertEquals, assertThrows } from "@std/assert";
import { appendFileSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openContinue } from "../../lib/agent/clis/continue/evidence.ts";
import { e2e } from "../support/sandbox.ts";

const PROMPT = [
  "Context usage check",
  "Starting chat response stream",
  "streamChatResponse called",
];
const says = (content) =>
  `Received chunk ${
    JSON.stringify({ chunkCount: 1, chunk: { choices: [{ delta: { content } }] } })
  }`;

/** The evidence of a Continue whose screen is up, in the session "mine". */
function started(box) {
  const dir = box.path("launch");
  const evidence = openContinue({ dir, cwd: box.dir, args: [], env: { HOME: box.dir } });
  mkdirSync(join(dir, "home/logs"));
  const session = (id) => box.path(`.continue/sessions/${id}.json`);
  function log(messages, { file = "cn.log", process = "aa" } = {}) {
    const lines = messages.map((text) => `2020-01-02 03:04:05.678 [${process}] [debug]: ${text}\n`);
    appendFileSync(join(dir, "home/logs", file), lines.join(""));
  }
  function save(id, content) {
    writeFileSync(
      session(id),
      JSON.stringify({ history: [{ message: { role: "user", content } }] }),
    );
  }
  const told = () =>
    [...evidence.poll()].map(({ type, text, brokenOff }) => text ?? (brokenOff ? "broken" : type));
  log(['Initializing ChatHistoryService {"sessionId":"mine"}']);
  save("mine", "Hello");
  return { log, save, session, told };
}

e2e("continue: a turn is followed into the next file of the log", (box) => {
  const { log, told } = started(box);
  log([...PROMPT, says("One")]);
  log([says("Two"), "streamChatResponse complete"], { file: "cn1.log" });
  assertEquals(told(), ["Hello", "One", "Two", "stop"]);
});

e2e("continue: neither another process nor a compaction speaks in a turn, or ends it", (box) => {
  const { log, told } = started(box);
  const loop = ["streamChatResponse called", says("Not this"), "streamChatResponse complete"];
  log(PROMPT);
  log(['Initializing ChatHistoryService {"sessionId":"other"}', ...loop], { process: "bb" });
  log([...loop, "Set entire history"]);
  assertEquals(told(), ["Hello"]);
  log(["Set entire history"]);
  assertEquals(told(), ["broken"]);
});

e2e("continue: a prompt waits while its session is half written", (box) => {
  const { log, save, session, told } = started(box);
  writeFileSync(session("mine"), '{"hist');
  log([...PROMPT, says("One")]);
  assertEquals(told(), []);
  save("mine", "Again");
  assertEquals(told(), ["Again", "One"]);
});

e2e("continue: of two new sessions, neither is taken for its own", (box) => {
  const { log, save, session, told } = started(box);
  utimesSync(session("mine"), 0, 0);
  save("new", "Hello");
  save("other", "Hello");
  log(PROMPT);
  assertThrows(told, Error, "cannot be told from another's");
});
