import { assert, assertEquals, assertMatch } from "@std/assert";
import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { blame, checkBlame, writeBlameNotes } from "../../lib/blame/blame.ts";
import { Checkout } from "./checkout.ts";
import { cases } from "./random_changes.ts";
import { StagedSession } from "./staged_session.ts";

const START = "seq -f old-%g 12 >code; git add .; git commit -qm first; git tag start";

const placeOf = ({ dataDir, top }) => ({ dataDir, cwd: top });

/** Each line that a turn wrote, as `TEXT SESSION TURN`. */
async function written(shop, file = "code") {
  const lines = (await blame(file, placeOf(shop))).filter(({ turn }) => turn !== null);
  return lines.map(({ text, session, turn }) => `${text} ${session} ${turn}`);
}

async function inWorktree(shop, name) {
  shop.sh(`git worktree add -q ../${name}`);
  return await StagedSession.start(shop, name, `${shop.root}/${name}`);
}

Deno.test("uncommitted lines are blamed, but not those that changed between turns", async () => {
  using shop = new Checkout(START);
  await using agent = await StagedSession.start(shop);
  await agent.turn("printf 'one\\ntwo\\nthree\\n' >>code; echo fresh >new");
  shop.sh("sed -i s/two/mine/ code");
  await agent.turn("sed -i '1i four' code");
  shop.sh("sed -i s/three/mine-too/ code");
  assertEquals(await written(shop), ["four a 2", "one a 1"]);
  assertEquals(await written(shop, "new"), ["fresh a 1"]);
  const [line] = await blame("code", { ...placeOf(shop), from: 1, to: 1 });
  assertEquals(line.agent, "claude");
  assertEquals(line.commit, null);
  assertEquals(line.intervened, false);
});

Deno.test("lines keep their turn through a rename, a rebase and a squash, with CRLF", async () => {
  using shop = new Checkout(`git config core.autocrlf true; ${START}`);
  await using agent = await inWorktree(shop, "a");
  await agent.turn("printf 'one\\r\\n' >>code; git commit -qam one");
  shop.sh("sed -i '1i from-main' code; git commit -qam main");
  await agent.turn("git rebase -q main; git mv code moved; printf 'two\\r\\n' >>moved");
  await agent.turn("git commit -qam two");
  shop.sh("sed -i '3i from-main-again' code; git commit -qam main");
  shop.sh("git merge -q --squash a; git commit -qm squashed; git worktree remove --force ../a");
  shop.sh("git branch -qD a; git reflog expire --expire=now --all; git gc -q --prune=now");
  assertEquals(await written(shop, "moved"), ["one a 1", "two a 2"]);
});

Deno.test("a line of two sessions' overlapping turns is given to neither", async () => {
  using shop = new Checkout(START);
  await using one = await StagedSession.start(shop, "a");
  await using other = await StagedSession.start(shop, "b");
  await one.turn(() => other.turn("echo both >>code"));
  await other.turn("echo alone >>code");
  const [both, alone] = (await blame("code", placeOf(shop))).slice(-2);
  assertEquals(both.turn, null);
  assertMatch(both.doubt, /turn 1 of a or turn 1 of b, which shared a checkout/);
  assertEquals(alone.session, "b");
});

Deno.test("abandoned work gets no credit for what a person happens to write too", async () => {
  using shop = new Checkout(START);
  await using agent = await inWorktree(shop, "a");
  await agent.turn("printf 'if (x) {\\ntry()\\n}\\n' >>code");
  shop.sh("printf 'if (y) {\\nother()\\n}\\n' >>code; git commit -qam mine");
  assertEquals(await written(shop), []);
});

Deno.test("notes give a clone the same answers, and follow the open format", async () => {
  using shop = new Checkout(START);
  await using agent = await StagedSession.start(shop);
  await agent.turn("printf 'one\\ntwo\\n' >>code; echo x >'with space'", "a secret prompt");
  await agent.turn((turn) => {
    agent.emit({ type: "typed", turn }, { kind: "person" });
    shop.sh("echo steered >>code");
  });
  shop.sh("echo mine >>code; echo theirs >other; git add .; git commit -qm work");
  const theirs = { schema_version: "authorship/3.0.0", prompts: { abc1234: { kept: true } } };
  shop.sh(`git notes --ref ai add -m 'other\n  abc1234 1\n---\n${JSON.stringify(theirs)}'`);
  const check = await checkBlame("start..HEAD", placeOf(shop));
  assertEquals(check.added, 6);
  assertEquals(check.lines.map(({ text }) => text), ["steered", "mine", "theirs"]);
  assertEquals((await writeBlameNotes("HEAD", placeOf(shop))).noted, 1);

  shop.sh("git clone -q . ../clone; git -C ../clone fetch -q origin 'refs/notes/*:refs/notes/*'");
  const inClone = { cwd: `${shop.root}/clone`, dataDir: `${shop.root}/no-data` };
  assertEquals(
    await blame("code", inClone),
    await blame("code", placeOf(shop)),
  );
  assertEquals(await checkBlame("start..HEAD", inClone), check);
  const notes = (dir) => shop.sh("git rev-parse refs/notes/ai refs/notes/relaykit", dir);
  await writeBlameNotes("HEAD", inClone);
  assertEquals(notes(inClone.cwd), notes(shop.top));

  const [attested, json] = shop.sh("git notes --ref ai show").split("\n---\n");
  const { id } = agent.session;
  const key = createHash("sha256").update(`claude:${id}`).digest("hex").slice(0, 16);
  assertEquals(attested, `other\n  abc1234 1\ncode\n  ${key} 13-15\n"with space"\n  ${key} 1`);
  assertEquals(JSON.parse(json).prompts, {
    ...theirs.prompts,
    [key]: {
      agent_id: { tool: "claude", id, model: "unknown" },
      messages: [],
      total_additions: 4,
      total_deletions: 0,
      accepted_lines: 4,
      overriden_lines: 0,
    },
  });
  assert(!shop.sh("git log -p refs/notes/ai refs/notes/relaykit").includes("secret"));
});

Deno.test("a new note names its commit, and one of another format is kept", async () => {
  using shop = new Checkout(START);
  await using agent = await StagedSession.start(shop);
  await agent.turn("echo one >>code; git commit -qam one; git notes --ref ai add -m unknown");
  await agent.turn("echo two >>code; git commit -qam two");
  const [head, parent] = shop.sh("git rev-parse HEAD HEAD~").split("\n");
  assertEquals((await writeBlameNotes("start..", placeOf(shop))).foreign, [parent]);
  assertEquals(shop.sh("git notes --ref ai show HEAD~"), "unknown\n");
  const metadata = JSON.parse(shop.sh("git notes --ref ai show").split("\n---\n")[1]);
  assertEquals(metadata.schema_version, "authorship/3.0.0");
  assertEquals(metadata.base_commit_sha, head);
});

Deno.test("a check passes over no file, whatever its name or contents", async () => {
  using shop = new Checkout(START);
  shop.sh(String.raw`echo x >$'caf\xe9'; echo y >$'new\nline'; printf '\0\n\0\n' >binary`);
  shop.sh("git add .; git commit -qm odd");
  const { lines } = await checkBlame("start..", placeOf(shop));
  assertEquals(lines.map(({ text }) => text), ["(a binary file)", "(its name is not UTF-8)", "y"]);
});

const edit = fc.record({
  kind: fc.constantFrom("insert", "insert", "replace", "delete"),
  at: fc.nat(100),
});
const action = fc.record({
  who: fc.constantFrom("a", "b"),
  what: fc.constantFrom(
    ...["turn", "turn", "turn", "turn and commit", "turn and rebase", "person", "person on main"],
    ...["undo", "redo", "commit", "rebase", "merge", "squash"],
  ),
  edits: fc.array(edit, { minLength: 1, maxLength: 3 }),
});

const COMMIT = "git commit -qam work || true";
const REBASE = `${COMMIT}; git rebase -q main || git rebase --abort`;

/** Every new line is unique, and says who wrote it. */
function editing(edits, writer, serial) {
  return edits.map(({ kind, at }, index) => {
    const text = `${writer} ${serial}.${index}`;
    const command = { insert: `a ${text}`, replace: `c ${text}`, delete: "d" }[kind];
    return `sed -i "$((${at} % $(wc -l <code) + 1))${command}" code`;
  }).join("; ");
}

Deno.test("no line is given to the wrong turn, and nearly all to the right one", async () => {
  let [surviving, right] = [0, 0];
  await fc.assert(
    fc.asyncProperty(fc.array(action, { minLength: 14, maxLength: 20 }), async (actions) => {
      using shop = new Checkout(START.replace("12", "80"));
      await using a = await inWorktree(shop, "a");
      await using b = await inWorktree(shop, "b");
      const turns = { a: 0, b: 0 };
      for (const [serial, { who, what, edits }] of actions.entries()) {
        const [agent, dir] = [{ a, b }[who], `${shop.root}/${who}`];
        const byHand = editing(edits, "person", serial);
        if (what.startsWith("turn")) {
          const then = what.endsWith("commit") ? COMMIT : what.endsWith("rebase") ? REBASE : ":";
          await agent.turn(`${editing(edits, `${who} ${++turns[who]}`, serial)}; ${then}`);
        } else if (what === "person") shop.sh(byHand, dir);
        else if (what === "person on main") shop.sh(`${byHand}; ${COMMIT}`);
        else if (what === "undo" || what === "redo") {
          await agent.session.undo({ redo: what === "redo" }).catch((error) => {
            assertMatch(error.message, /conflict|nothing to|no turn/);
          });
        } else if (what === "commit" || what === "rebase") {
          shop.sh(what === "commit" ? COMMIT : REBASE, dir);
        } else {
          shop.sh(COMMIT, dir);
          const merge = `git merge -q ${what === "squash" ? "--squash" : "--no-commit"} ${who}`;
          shop.sh(`if ${merge}; then ${COMMIT}; else git reset -q --hard; fi`);
        }
      }
      for (const dir of ["shop", "a", "b"]) {
        for (const line of await blame(`../${dir}/code`, placeOf(shop))) {
          const isAgents = /^[ab] /.test(line.text);
          if (isAgents) surviving++;
          if (line.turn === null) continue;
          assert(line.text.startsWith(`${line.session} ${line.turn} `), JSON.stringify(line));
          right++;
        }
      }
    }),
    { ...cases(5), endOnFailure: true },
  );
  assert(surviving > 20 && right >= 0.95 * surviving, `${right} of ${surviving}`);
});
