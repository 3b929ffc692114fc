import { assert, assertEquals, assertThrows } from "@std/assert";
import * as fc from "fast-check";
import { readdirSync } from "node:fs";
import { NotForRules } from "../../lib/rules/command_line.ts";
import { checkRunRule, rulesForLine } from "../../lib/rules/run_rules.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

const RULES = ["npm test", "git diff *", "show *"];

function allows(line) {
  try {
    return rulesForLine(line, RULES).length > 0;
  } catch (error) {
    if (error instanceof NotForRules) return false;
    throw error;
  }
}

Deno.test("a rule allows its command however it is quoted, in lists and pipelines", () => {
  for (
    const line of [
      "npm test",
      `  'npm'  "test"\n`,
      "git diff",
      "git diff HEAD~1 -- 'a b' src/*.ts café",
      "npm test 2>&1 | show -n 5 && git diff --stat || show '$(no) > x'; npm test 2>/dev/null",
    ]
  ) assert(allows(line), line);
});

Deno.test("anything else goes to a person, with the reason", () => {
  for (
    const [line, reason] of [
      ["npm test --watch", "no rule names npm test --watch"],
      ["git difftool", "no rule names git difftool"],
      ["npm test; rm -rf .", "no rule names rm"],
      ["npm t*", "no rule names"],
      ["git diff $(rm x)", "substitution"],
      ['git diff "`rm x`"', "substitution"],
      ["git diff $HOME", "substitution"],
      ["git diff <(rm x)", "substitution"],
      ["git diff {a,$(rm x)}", "substitution"],
      ["git diff *(e:'rm x':)", "substitution"],
      ["npm test > out", "redirection"],
      ["npm test >&out", "redirection"],
      ["show <<EOF\nx\nEOF", "redirection"],
      ["PATH=. npm test", "assignment"],
      ["npm test &", "more than a list"],
      ["(npm test)", "more than a list"],
      ["npm test # ; rm x", "more than a list"],
      ["npm test 'open", "more than a list"],
      ["npm test\rrm x", "invisible"],
      ["", "more than a list"],
      [`show ${"x".repeat(20_000)}`, "over 16 KiB"],
    ]
  ) assertThrows(() => rulesForLine(line, RULES), NotForRules, reason, line);
});

Deno.test("a rule that could never allow anything is refused", () => {
  for (const rule of ["", "*", "npm * --x", "npm test*", "a && b", "echo $HOME", "a > b"]) {
    assertThrows(() => checkRunRule(rule), Error, "cannot be a rule", rule);
  }
});

e2e("no line that is allowed makes a real shell run or write anything else", async (box) => {
  // Each program logs its words. Any other command is logged by the handlers, or fails the test.
  const log = box.write("log", "");
  for (const program of ["npm", "git", "show", "evil"]) {
    box.write(`bin/${program}`, `#!/bin/sh\nprintf '%s\\n' "${program}|$1|$#" >>${log}\n`, 0o755);
  }
  box.write("cwd/test", "");
  const good = fc.constantFrom(
    "npm test",
    "git diff",
    "git diff a",
    "show",
    "show -x",
    "'npm' te\\st",
  );
  const joint = fc.constantFrom(" && ", "||", ";", " | ", "\n", " ", " 2>&1 ", " |& ");
  const trick = fc.constantFrom(
    ..."' \" ` $ ( ) { } [ ] \\ # & ! < > >> = * ~ , ? - 2 x evil $( ${ $' $(( <( << <<< &> >| >& x=1"
      .split(" "),
    ...[" ", "\n", "\t", "\\\n", "\r", ";evil", " evil", "$(evil)", "`evil`", ">out", "/dev/null"],
    ...[
      "'$(evil)'",
      '";evil"',
      "\\;evil",
      "\\'",
      '\\"',
      "{a,b}",
      "[;evil;]",
      "{;evil;}",
      "x[$(evil)]",
    ],
  );
  const piece = fc.oneof(good, joint, trick, trick);
  const line = fc.tuple(good, fc.array(piece, { maxLength: 6 })).map(([first, rest]) =>
    first + rest.join("")
  );
  const seed = Number(Deno.env.get("SEED") ?? 25);
  const lines = new Set(
    await fc.sample(line, { seed, numRuns: 12_000 * Number(Deno.env.get("RUNS") ?? 1) }),
  );
  const allowed = [...lines].filter(allows);
  assert(allowed.length > 400 && allowed.length < lines.size / 2, `${allowed.length}`);

  for (const shell of ["/bin/bash", "/bin/sh"]) {
    for (const line of allowed) {
      const options = { args: ["-c", line], cwd: box.path("cwd"), env: { PATH: box.path("bin") } };
      const { stderr } = await new Deno.Command(shell, { ...options, clearEnv: true }).output();
      const what = `${shell} -c ${JSON.stringify(line)}`;
      assert(!/not found|No such file/.test(new TextDecoder().decode(stderr)), what);
      for (const ran of textOf(log).split("\n").filter((entry) => /^\w+\|/.test(entry))) {
        assert(/^(npm\|test\|1$|git\|diff\||show\|)/.test(ran), `${what} ran ${ran}`);
      }
      assertEquals(readdirSync(box.path("cwd")), ["test"], what);
      Deno.truncateSync(log);
    }
  }
});
