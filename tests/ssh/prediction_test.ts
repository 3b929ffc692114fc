import { assert, assertEquals } from "@std/assert";
import { observed } from "../terminal/streams.ts";
import { overSsh } from "./machines.ts";
import { typeUntilPredicted, underlined } from "./typing.ts";

const BASH = ["env", "PS1=$ ", "bash", "--norc"];

overSsh("at 150 ms, the final screen is the same with and without prediction", async (t) => {
  const { box, near, proxy } = t;
  proxy.roundTripMs = 150;
  await Promise.all(["auto", "never"].map((name) => box.serve(name, BASH)));
  const terminals = await Promise.all(
    ["auto", "never"].map((name) => near.attach(name, "passthrough", ["--predict", name])),
  );
  const [predicted, plain] = terminals;
  await Promise.all(terminals.map((terminal) => terminal.waitFor("$")));
  plain.type(await typeUntilPredicted(predicted));

  const script = [
    ["\x15echo hel", "$ echo hel"],
    ["p\x7flo wörld\rech", /hello wörld\n\$ ech/],
    ["o ac\x1b[Db\x05 ", "echo abc"],
    [`${"long ".repeat(20)}\rseq 3`, /\$ seq 3/],
    ["0; echo do''ne\r", /done\n\$/],
  ];
  for (const [keys, expected] of script) {
    await Promise.all(terminals.map(async (terminal) => {
      terminal.type(keys);
      await terminal.waitFor(expected);
      await terminal.until(() => underlined(terminal) === "");
    }));
  }
  assertEquals(observed(predicted.emulator, 100), observed(plain.emulator, 100));
  assertEquals(predicted.lines({ scrollback: true }), plain.lines({ scrollback: true }));
  assert(!plain.raw.includes("\x1b[4m"));
});

overSsh("a password is never shown, even typed ahead after a line that echoed", async (t) => {
  const { box, near, proxy } = t;
  proxy.roundTripMs = 150;
  // The program echoes the name itself, so that the kernel cannot echo what is typed ahead.
  const program = `stty -echo -icanon; printf 'Name: '
    while IFS= read -rn1 key && [ "$key" ]; do printf %s "$key"; done
    printf '\\nPassword: '; read -r one; printf '\\nAgain: '; read -r two
    printf '\\n%s and %s letters\\n' \${#one} \${#two}; cat`;
  await box.serve("login", ["bash", "-c", program]);
  const terminal = await near.attach("login");
  await terminal.waitFor("Name:");
  await typeUntilPredicted(terminal);
  terminal.type("z\rzZQZQ\r");
  await terminal.waitFor("Again:");
  const before = terminal.raw.length;
  for (const key of "zZQZQ\r") await terminal.type(key);
  await terminal.waitFor("5 and 5 letters");
  assert(!/[ZQ]/.test(terminal.raw) && !terminal.raw.slice(before).includes("z"));
});

overSsh("predictions are cleared when the link drops, and return after it", async (t) => {
  const { box, near, proxy } = t;
  proxy.roundTripMs = 50;
  await box.serve("work", "cat");
  const terminal = await near.attach("work");
  const typed = await typeUntilPredicted(terminal);
  proxy.stall();
  terminal.type("LOST");
  await terminal.until(() => underlined(terminal) === "LOST");
  proxy.cut();
  await terminal.waitFor("reconnecting");
  assertEquals(terminal.lines()[0], typed);
  await terminal.waitFor("recovered");
  const more = await typeUntilPredicted(terminal);
  assertEquals([terminal.lines()[0], await box.ok("screen", "work")], [
    typed + more,
    `${typed + more}\n`,
  ]);
});
