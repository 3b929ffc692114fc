import { assertEquals, assertMatch } from "@std/assert";
import { BUILT_IN } from "../../lib/agent/clis/built_in.ts";
import { detailsOf } from "../../lib/agent/evidence/tool_details.ts";
import { judge } from "../../lib/rules/judge.ts";
import { e2e } from "../support/sandbox.ts";

const RULES = {
  allowRun: ["npm test"],
  allowEdit: ["src/**", "src/.*/**", ".claude/*", "conf/**"],
};
const OPTIONS = [
  { id: "1", label: "Always", kind: "allow_always" },
  { id: "2", label: "Yes", kind: "allow_once" },
];

/** Judges a request about the first of `calls`, each `[cli, tool, input]`. */
function judgeIn(box, calls, more = {}) {
  const directory = box.path("repo");
  const parts = calls.map(([cli, name, input], id) => ({
    ...{ type: "tool", id: `${id}`, status: "started", name, input },
    ...detailsOf(BUILT_IN.get(cli).tools[name], input, directory),
  }));
  const request = { kind: "approval", tool: "0", source: "exact", options: OPTIONS, ...more };
  const place = { directory, guarded: [box.path("repo/conf"), box.dir] };
  const { option, rule, unmatched } = judge(request, { parts, requests: [] }, RULES, place);
  return unmatched ?? `${option}: ${rule}`;
}

const write = (file_path) => ["claude", "Write", { file_path, content: 'import "../x";' }];
const patch = (body, after = "") => ["codex", "exec_command", {
  cmd: `apply_patch <<'EOF'\n*** Begin Patch\n${body}\n*** End Patch\nEOF${after}`,
}];

e2e("an edit is allowed only where a rule says, whichever way it is spelt", (box) => {
  box.write("repo/.git/HEAD", "");
  box.write("repo/src/a.ts", "x\n");
  box.write("outside/file", "");
  Deno.symlinkSync(box.path("outside"), box.path("repo/src/out"));
  Deno.symlinkSync(box.path("repo/.git"), box.path("repo/src/git"));
  Deno.symlinkSync(box.path("outside/none"), box.path("repo/src/broken"));
  Deno.linkSync(box.path("outside/file"), box.path("repo/src/hard"));
  for (const call of [write("src/a.ts"), write(box.path("repo/src/new/é.ts"))]) {
    assertEquals(judgeIn(box, [call]), "2: src/**");
  }
  assertEquals(judgeIn(box, [patch("*** Add File: src/b.ts\n+x")]), "2: src/**");
  for (
    const [call, reason] of [
      [write("README.md"), /no rule names README.md/],
      [write("srcs/a.ts"), /no rule names/],
      [write("src/out/../a.ts"), /has \.\. or ~/],
      [write("src/out/file"), /outside the checkout/],
      [write("src/broken"), /broken link/],
      [write("src/hard"), /another name/],
      [write("src/git/hooks/pre-commit"), /belongs to Git/],
      [write("src/.GIT/config"), /belongs to Git/],
      [write(".claude/settings.json"), /an agent's settings/],
      [write("src/opencode.json"), /an agent's settings/],
      [write("conf/settings.jsonc"), /an agent's settings/],
      [patch("*** Add File: src/b.ts\n+x\n*** Delete File: other"), /no rule names other/],
      [
        patch("*** Update File: src/a.ts\n*** Move to: other\n@@\n-x\n+y"),
        /no rule names other|redirection/,
      ],
      [patch("*** Add File: src/b.ts\n+x", "\nrm -rf ."), /more than a patch|redirection/],
    ]
  ) assertMatch(judgeIn(box, [call]), reason);
});

e2e("a command is allowed only if all about it is known", (box) => {
  box.write("repo/.git/HEAD", "");
  const run = (more) => ["codex", "exec_command", { cmd: "npm test", ...more }];
  assertEquals(
    judgeIn(box, [run({ workdir: box.path("repo"), justification: "x" })]),
    "2: npm test",
  );
  assertMatch(judgeIn(box, [run({ workdir: "/" })]), /outside the checkout/);
  assertMatch(judgeIn(box, [run({ shell: "./evil" })]), /also sets shell/);
  assertMatch(judgeIn(box, [run()], { source: "screen" }), /from the screen/);
  assertMatch(judgeIn(box, [run()], { options: OPTIONS.slice(0, 1) }), /just once/);
  assertMatch(judgeIn(box, [run(), run({ cmd: "rm x # npm test" })]), /another call is open/);
  assertMatch(judgeIn(box, [["claude", "WebFetch", { url: "x" }]]), /no command and no edit/);
});
