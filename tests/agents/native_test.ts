/** The same turns go to relaykit and to a CLI's native adapter, and what they send is compared. */
import { assert, assertEquals } from "@std/assert";
import { join } from "node:path";
import { AcpClient } from "../acp/client.ts";
import { allowing, EDITOR_ROWS } from "./editor_turns.ts";
import { NATIVE_NAMES, nativeAdapter } from "./native_adapters.ts";
import { NOT_SENT, partsOf } from "./native_parts.ts";
import { prepared } from "./scenarios/session.ts";

/** Both adapters send these, so a comparison without them would have missed the turns. */
const EXPECTED = [
  "agent_thought_chunk",
  "usage_update.size",
  "tool_call(edit).content.diff.newText",
  "permission(edit).locations.path",
  "stopReason(cancelled)",
  "option(mode)",
];

/** The turns that the manual's table has no row for. */
async function moreTurns({ model, features, cwd }, client, id) {
  const calls = [
    features.shell("touch made; echo made"),
    features.write(join(cwd, "new"), "New\n"),
  ];
  const steps = calls.map((call) => ({ calls: [call] }));
  await allowing(client, id, model.script(...steps, { text: "Made." }));

  const streaming = client.prompt(id, "mock-stream on");
  await client.says(id, "streamed on 2");
  client.cancel(id);
  await streaming;

  const mode = { sessionId: id, configId: client.option(id, "mode").id, value: "plan" };
  await client.call("session/set_config_option", mode);
}

/** Plays every turn. Gives the rows of the table that were met, and the parts that were sent. */
async function play(name, args, adapter) {
  await using cli = await prepared(name);
  const client = await AcpClient.start(cli.box, args, { ...cli.options, ...adapter });
  const id = await client.open();
  await client.reply(id, "mock-say first");
  const rows = [];
  for (const [row, isMet] of Object.entries(EDITOR_ROWS)) {
    if (await isMet(cli, client, id)) rows.push(row);
  }
  await moreTurns(cli, client, id);
  await client.process.closeStdin();
  await client.process.exit();
  return new Set([...rows, ...partsOf(client.messages)]);
}

for (const name of NATIVE_NAMES) {
  Deno.test(`relaykit sends what the native adapter of ${name} sends, or says why not`, async () => {
    const native = await play(name, [], await nativeAdapter(name));
    const ours = await play(name, ["--agent", name]);
    for (const part of EXPECTED) assert(native.has(part), `the adapter sent no ${part}`);

    const missing = [...native.difference(ours)];
    const reasons = NOT_SENT.filter(({ by }) => by.includes(name));
    assertEquals(missing.filter((part) => !reasons.some(({ parts }) => parts.test(part))), []);
    for (const { what, parts } of reasons) {
      assert(missing.some((part) => parts.test(part)), `"${what}" is no longer missing`);
    }
  });
}

Deno.test("the manual gives the same reasons", () => {
  const manual = Deno.readTextFileSync(new URL("../../docs/acp.md", import.meta.url));
  const lines = manual.replace(/ +/g, " ").split("\n");
  const table = lines.slice(lines.indexOf("| Not sent by relaykit | Sent for | Why |") + 2);
  const rows = NOT_SENT.map(({ what, by, why }) => {
    const names = by.length > 1 ? "both" : `\`${by[0]}\``;
    return `| ${what} | ${names} | ${why} |`;
  });
  assertEquals(table.slice(0, table.indexOf("")), rows);
});
