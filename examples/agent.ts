/** Starts Claude Code here, streams one turn, allows what it asks to do, and prints the reply. */
import { openSessions } from "../mod.ts";

await using sessions = await openSessions();
const session = await sessions.start({ agent: { profile: "claude" }, tethered: true });
console.log(`While this runs, 'relaykit attach ${session.name}' shows it.`);

const turn = await session.prompt(Deno.args[0] ?? "Make an empty file called hello.txt");
for await (const event of turn.events({ onObstacle: ({ text }) => console.error(text) })) {
  if (event.type === "text") console.log(`[text] ${event.text}`);
  if (event.type === "tool") console.log(`[${event.name}] ${event.status}`);
  if (event.type !== "request") continue;
  console.log(`[asks] ${event.text}`);
  const once = event.options.find(({ kind }) => kind === "allow_once");
  if (once) await session.answer(event.request, once.id);
}

const { result, reply } = await turn.ended;
console.log(`The turn ${result}: ${reply}`);
await session.stop();
