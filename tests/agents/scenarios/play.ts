/** What the scenarios share: playing a script as one turn, and checking how it went. */
import { assertEquals } from "@std/assert";
import { setTimeout as delay } from "node:timers/promises";
import { until } from "../../support/until.ts";
import { FEATURES } from "../features.ts";

export const numbered = (count, line) =>
  Array.from({ length: count }, (_, at) => line(at + 1)).join("\n");

/** A name that no earlier turn has used. */
export const fresh = (word) => `${word}${crypto.randomUUID().slice(0, 6)}`;

/** Sends a prompt for which the model plays `steps`, and gives the turn's id. */
export function start(cli, ...steps) {
  return cli.client.prompt(cli.model.script(...steps));
}

/** The turn's request that is open, once there is one. */
export function openRequest({ client }, turn) {
  const isOpen = ({ request }) => !client.all("resolved").some((done) => done.request === request);
  return client.until("a request", () => client.all("request", turn).findLast(isOpen));
}

/** Allows each request of the turn once, until it ends. */
export async function allowAll({ client }, turn) {
  const answered = new Set();
  await client.until("the turn's end", () => {
    for (const request of client.all("request", turn)) {
      if (!answered.has(request)) client.answer(request, "allow_once");
      answered.add(request);
    }
    return client.all("end", turn)[0];
  });
}

/** The turn must end, finished, with exactly these messages, and with no call left open. */
export async function finishes({ client }, turn, ...messages) {
  const { result, reply, source, error } = await client.first("end", turn);
  assertEquals({ result, reply, source, error }, {
    result: "finished",
    reply: messages.join("\n\n"),
    source: "exact",
    error: undefined,
  });
  const streamed = client.events.filter((event) => event.turn === turn).reduce(
    (text, event) =>
      event.type === "text"
        ? text + event.text
        : event.type === "retract"
        ? text.slice(0, event.keep)
        : text,
    "",
  );
  assertEquals(streamed, reply);
  assertEquals(callsOf({ client }, turn).filter(({ status }) => status === "started"), []);
}

export const DENIED = { result: "cancelled", reply: "", cancelledBy: "denial" };

/** How a turn ends once a call is refused. Some CLIs tell their model, which then says `reply`. */
export function endAfterDenial({ name }, reply) {
  return FEATURES[name].goesOnAfterDenial
    ? { result: "finished", reply, cancelledBy: undefined }
    : DENIED;
}

/** The last event of each of the turn's calls. */
export function callsOf({ client }, turn) {
  return [...new Map(client.all("tool", turn).map((call) => [call.id, call])).values()];
}

/** A plain turn must work, whatever came before it. */
export async function nextWorks(cli) {
  const text = fresh("Next ");
  await finishes(cli, start(cli, { text }), text);
}

/** What the model last got back from a tool. */
export function lastResult({ model }) {
  return model.requests.at(-1).conversation.findLast(({ role }) => role === "tool").text;
}

/** Types `text` and Enter as a person would, and gives the `prompt` event that comes of it. */
export async function typeAsPerson({ client }, text) {
  await client.idle();
  const before = client.all("prompt").length;
  // A CLI enters its shell mode only on a `!` that comes by itself.
  const [first, rest] = [text[0], text.slice(1)];
  const blank = await client.screen();
  client.type(first);
  await until(async () => await client.screen() !== blank, "the first key's echo");
  client.type(rest);
  await until(async () => (await client.screen()).includes(rest), "the echo");
  // Gemini takes an Enter that closely follows several characters for a line break.
  await delay(500);
  client.type("\r");
  return await client.until("the person's prompt", () => client.all("prompt")[before]);
}
