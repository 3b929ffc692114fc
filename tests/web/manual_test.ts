import { assertEquals, assertMatch } from "@std/assert";
import { join } from "node:path";
import { e2e, ROOT } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";
import { withAgents } from "./server.ts";

e2e(
  "the manual's curl example works, with a scripted agent in Claude Code's place",
  async (box) => {
    const flags = ["--port", "0", "--token-file", box.path(".relaykit-token")];
    const { web, logged } = await withAgents(box, flags);
    const [, example] = /```sh\n(api\(\)[^`]*)```/.exec(textOf(join(ROOT, "docs/web.md")));
    const script = example.replace(":7420", `:${web.port}`).replace("claude", "scripted-exact");
    const shell = box.program(["sh", "-ec", script]);
    assertEquals(await shell.exit(120_000), 0, shell.stdout + shell.stderr);
    assertMatch(shell.stdout, /"turn":"q1","result":"finished"[^]*\nid: \d+\ndata: [^]*"stopped"/);
    assertMatch(web.process.stderr, /^Add #token= .*\n$/);
    assertEquals(logged("prompt"), ["Why does the build fail?"]);
  },
);
