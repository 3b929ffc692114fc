import { assertEquals, assertMatch, assertRejects, assertStringIncludes } from "@std/assert";
import * as fc from "fast-check";
import { PendingUndo } from "../../lib/checkpoints/pending_undo.ts";
import { Failure } from "../../lib/failure.ts";
import { Checkout } from "./checkout.ts";
import { cases, START, turnScript } from "./random_changes.ts";
import { changed } from "./recorded.ts";
import { StagedSession } from "./staged_session.ts";

const LONG = "seq 30 >long; echo one >tracked; git add .; git commit -qm first";

function undoTest(name, body, setUp = LONG) {
  Deno.test(name, async () => {
    using shop = new Checkout(setUp);
    await using agent = await StagedSession.start(shop);
    await body(agent, agent.session, shop);
  });
}

undoTest("an older turn is undone, and later work stays", async (agent, session, shop) => {
  await agent.turn("sed -i s/^3$/first/ long; echo x >made; git add .; git commit -qm turn");
  await agent.turn("sed -i s/^15$/second/ long; git mv long moved");
  shop.sh("sed -i s/^28$/mine/ moved; chmod 600 moved");
  const repository = shop.files(`${shop.top}/.git`);
  assertEquals(changed(await session.undo({ turn: 1 })), ["deleted made", "modified moved"]);
  assertEquals(shop.sh("sed -n '3p;15p;28p' moved"), "3\nsecond\nmine\n");
  assertEquals(Deno.statSync(`${shop.top}/moved`).mode & 0o777, 0o600);
  assertEquals(shop.files(`${shop.top}/.git`), repository);
  assertEquals((await session.undo({ turn: 1 })).already, true);
});

undoTest("on a conflict nothing changes, and the files are named", async (agent, session, shop) => {
  await agent.turn("sed -i s/^3$/first/ long; echo x >made; echo two >tracked");
  shop.sh("sed -i s/^first$/mine/ long; echo more >>made");
  const files = shop.files();
  const error = await assertRejects(() => session.undo(), Failure, "in long, made;");
  assertEquals(error.code, "conflict");
  assertEquals(shop.files(), files);
  assertEquals((await session.turns())[0].undos, undefined);
});

undoTest("undo goes further back each time, and redo forwards", async (agent, session) => {
  for (const script of ["touch a", "true", "touch b", "true"]) await agent.turn(script);
  assertEquals((await session.undo()).turn, 3);
  assertEquals((await session.undo()).turn, 1);
  await assertRejects(() => session.undo(), Failure, "no turn left");
  await assertRejects(() => session.undo({ turn: 2 }), Failure, "changed no files");
  assertEquals((await session.undo({ redo: true })).turn, 1);
  assertEquals((await session.undo({ redo: true })).turn, 3);
  await assertRejects(() => session.undo({ redo: true }), Failure, "nothing to redo");
});

undoTest("a file that the turn made Git ignore is named as not undone", async (agent, session) => {
  await agent.turn("echo notes >.gitignore; echo more >>notes");
  assertMatch((await session.undo()).notes.join(), /not undone: notes/);
}, "echo mine >notes");

undoTest("an ignored file is neither deleted nor overwritten", async (agent, session, shop) => {
  await agent.turn("rm .gitignore");
  assertMatch((await session.undo()).notes.join(), /ignores are kept: .env/);
  assertEquals(shop.sh("cat .env .gitignore"), "KEY\n.env\n*.log\n");

  await agent.turn("git rm -q out");
  shop.sh("mkdir out; echo precious >out/run.log");
  await assertRejects(() => session.undo(), Failure, "in out;");
  assertEquals(shop.sh("cat out/run.log"), "precious\n");
}, "printf '.env\\n*.log\\n' >.gitignore; echo KEY >.env; touch out; git add .; git commit -qm a");

undoTest("what a rebase brought in is not undone", async (agent, session, shop) => {
  shop.sh("git branch task; touch theirs; git add .; git commit -qm main; git checkout -q task");
  await agent.turn("touch mine; git add .; git commit -qm mine; git rebase -q main");
  assertEquals(changed(await session.undo()), ["deleted mine"]);
});

undoTest("what is not recorded is named, and not passed over", async (agent, session) => {
  await agent.turn("touch small; git init -q site");
  await agent.turn("head -c 11000000 /dev/zero >big");
  await assertRejects(() => session.undo(), Failure, "not undone: big");
  assertMatch((await session.undo({ turn: 1 })).notes.join(), /not undone: site/);
});

Deno.test("the directory in which the agent works stays, though it is empty", async () => {
  using shop = new Checkout(`${LONG}; mkdir sub`);
  await using agent = await StagedSession.start(shop, "a", `${shop.top}/sub`);
  await agent.turn("touch made");
  await agent.session.undo();
  assertEquals(shop.sh("ls -A sub"), "");
});

for (const finisher of ["the same command", "the host"]) {
  undoTest(
    `${finisher} finishes an undo that was cut in mid-file`,
    async (agent, session, shop) => {
      const start = shop.files();
      await agent.turn("echo gone >long; echo two >tracked; touch made");
      await session.undo();
      const [{ undos: [{ from: by, at: _at, ...event }] }] = await session.turns();
      await session.undo({ redo: true });
      const { dir: sessionDir } = await session.info();
      const plan = { event: { ...event, type: "undo", id: "cut" }, by, notes: [], done: false };
      new PendingUndo(sessionDir).write(plan);
      shop.sh("seq 4 >long; rm tracked");
      if (finisher === "the host") await agent.turn("true");
      else assertEquals((await session.undo()).turn, 1);
      assertEquals(shop.files(), start);
      assertEquals((await session.turns()).at(-1).undos.at(-1).id, "cut");
      assertEquals(new PendingUndo(sessionDir).read(), undefined);
    },
  );
}

undoTest("the agent hears of an undo once, with a prompt for its model", async (agent, session) => {
  const { undos } = agent.checkpoints;
  await agent.turn("touch 'a $(b)'");
  await session.undo();
  await session.undo({ redo: true });
  assertEquals(undos.withNote("go on"), "go on");
  await session.undo();
  assertEquals(undos.withNote("/compact"), "/compact");
  await agent.turn("true", "/compact");
  assertStringIncludes(undos.withNote("go on"), "prompt 1 were undone on purpose, in 'a $(b)'.");
  await agent.turn("true", undos.withNote("go on"));
  assertEquals(undos.withNote("go on"), "go on");
});

Deno.test("undo then redo changes nothing, and undoing every turn gives the start", async () => {
  const turns = fc.array(turnScript, { minLength: 2, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(turns, fc.nat(), async (scripts, pick) => {
      using shop = new Checkout(START);
      await using agent = await StagedSession.start(shop);
      const states = [shop.files()];
      for (const script of scripts) {
        await agent.turn(script);
        states.push(shop.files());
      }
      const changing = scripts.map((_, at) => at + 1).filter((n) => states[n] !== states[n - 1]);
      fc.pre(changing.length > 0);
      try {
        await agent.session.undo({ turn: changing[pick % changing.length] });
        await agent.session.undo({ redo: true });
      } catch (error) {
        if (error.code !== "conflict") throw error;
      }
      assertEquals(shop.files(), states.at(-1));
      for (const turn of changing.toReversed()) {
        assertEquals((await agent.session.undo()).turn, turn);
        assertEquals(shop.files(), states[turn - 1], `turn ${turn}`);
      }
    }),
    cases(8),
  );
});
