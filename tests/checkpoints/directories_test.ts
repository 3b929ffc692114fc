/** Diffs of an agent that goes to work in another checkout than it started in. */
import { assertEquals, assertMatch } from "@std/assert";
import { Checkout } from "./checkout.ts";
import { changed } from "./recorded.ts";
import { StagedSession } from "./staged_session.ts";

const ENTER = "git worktree add -q .claude/worktrees/w";

function moveTo(agent, path) {
  const followed = agent.next(({ moment }) => moment === "before");
  agent.emit({ type: "directory", path });
  return followed;
}

Deno.test("work in a worktree that the agent made is shown, however late that is noticed", async () => {
  using shop = new Checkout(
    "echo .claude >.gitignore; echo one >tracked; git add .; git commit -qm a",
  );
  await using agent = await StagedSession.start(shop);
  const worktree = `${shop.top}/.claude/worktrees/w`;
  await agent.turn(async () => {
    shop.sh(`echo x >in-main; ${ENTER}; cd ${worktree}; echo two >tracked; echo x >early`);
    await moveTo(agent, worktree);
    shop.sh("echo x >late", worktree);
  });
  await agent.turn("rm early");

  const first = await agent.session.diff(1);
  assertEquals(changed(first), ["added early", "added late", "modified tracked"]);
  assertEquals(first.turns[0].changes.files, ["in-main", "early", "late", "tracked"]);
  assertEquals(first.notes, [
    `these changes are in ${worktree}`,
    `it also changed files in ${shop.top}: in-main`,
  ]);
  assertEquals(changed(await agent.session.diff(2)), ["deleted early"]);
  assertEquals(changed(await agent.session.diff()), ["added late", "modified tracked"]);
});

Deno.test("work in a worktree that the agent has left and removed is still shown", async () => {
  using shop = new Checkout();
  await using agent = await StagedSession.start(shop);
  const worktree = `${shop.root}/other`;
  await agent.turn(async () => {
    shop.sh("git worktree add -q ../other");
    await moveTo(agent, worktree);
    shop.sh("echo x >made", worktree);
    await moveTo(agent, shop.top);
    shop.sh("git worktree remove --force ../other");
  });
  for (const diff of [await agent.session.diff(1), await agent.session.diff()]) {
    assertEquals(changed(diff), ["added made"]);
    assertMatch(diff.notes[0], /these changes are in .*other/);
  }
});
