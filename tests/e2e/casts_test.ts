/** Recordings of real agent CLIs, seen through tmux with and without relaykit in between. */
import { assertEquals } from "@std/assert";
import { join } from "node:path";
import { readCast } from "../../lib/terminal/asciicast.ts";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { e2e, RELAYKIT, ROOT } from "../support/sandbox.ts";
import { tmuxIn } from "../support/tmux.ts";
import { textOf, until } from "../support/until.ts";

const CASTS = join(ROOT, "tests/fixtures/casts");
/** The answer to this query shows that everything before it has been parsed. */
const feed = (file) =>
  `stty raw -echo; cat ${file}; printf '\\033[5n'
python3 -SEc '
import os
got = b""
while b"[0n" not in got: got += os.read(0, 999)'; echo >${file}.fed; exec cat >/dev/null`;

function panesIn(box) {
  const run = tmuxIn(box);
  return {
    start: (name, command) => run("new", "-d", "-s", name, "-x", "100", "-y", "30", command),
    state: (name) =>
      run(
        ...["capture-pane", "-p", "-t", name, ";", "display", "-p", "-t", name],
        "cursor #{cursor_x},#{cursor_y} shown #{cursor_flag} alternate #{alternate_on}",
      ),
  };
}

for (const { name } of Deno.readDirSync(CASTS)) {
  e2e(`a late attach inside tmux shows ${name} as tmux itself does`, async (box) => {
    const chunks = (await Array.fromAsync(readCast(join(CASTS, name)))).map(({ text }) =>
      text ?? ""
    );
    const tmux = panesIn(box);
    // Most recordings end after their program has left, so the middle is compared too.
    const cuts = { middle: Math.ceil(chunks.length * 0.7), whole: chunks.length };
    await Promise.all(
      Object.entries(cuts).map(async ([part, length]) => {
        for (const file of [part, `${part}-hosted`]) {
          box.write(file, chunks.slice(0, length).join(""));
        }
        await box.serve(part, feed(`${part}-hosted`), ["--size", "100x30"]);
      }),
    );
    for (const part of Object.keys(cuts)) {
      await tmux.start(`direct-${part}`, feed(part));
      await until(() => textOf(box.path(`${part}.fed`)) && textOf(box.path(`${part}-hosted.fed`)));
      await tmux.start(`attached-${part}`, [...RELAYKIT, "attach", part].map(shellQuote).join(" "));
      const expected = await tmux.state(`direct-${part}`);
      let actual;
      await until(
        async () => (actual = await tmux.state(`attached-${part}`)) === expected,
        "",
        15_000,
      )
        .catch(() => assertEquals(actual, expected));
    }
  });
}
