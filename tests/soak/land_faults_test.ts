/** `land` is killed at each of its steps: at every `git` that it runs, in every hook, in the check. */
import { assert } from "@std/assert";
import { existsSync } from "node:fs";
import { fleetTest } from "../support/fleet.ts";
import { textOf } from "../support/until.ts";
import { sh } from "../tasks/shop.ts";
import { Dice, settleAccounts, sized } from "./chaos.ts";

const HOOKS = [
  "pre-commit",
  "commit-msg",
  "pre-merge-commit",
  "post-merge",
  "reference-transaction",
];

fleetTest(
  "a kill at any step of land loses nothing, and the same command finishes",
  async ({ box }) => {
    const repo = box.path("shop");
    // The step whose number is in `fatal` kills `land`, and whoever else it is given.
    const step = box.write(
      "step",
      `#!/bin/sh
     cd '${box.dir}'; [ -s fatal ] || exit 0
     echo "$1" >>steps; shift
     [ "$(wc -l <steps)" = "$(cat fatal)" ] || exit 0
     kill -KILL "$(cat lander)" "$@"; exit 1`,
      0o755,
    );
    const git = `${sh(repo, "git --exec-path")}/git`;
    box.write("bin/git", `#!/bin/sh\n'${step}' "git $3" || exit 1\nexec '${git}' "$@"\n`, 0o755);
    for (const hook of HOOKS) {
      box.write(`shop/.git/hooks/${hook}`, `#!/bin/sh\n'${step}' "hook ${hook}" $PPID\n`, 0o755);
    }
    sh(
      repo,
      "git config user.name T; git config user.email t@t; commit .gitignore .env; commit mine",
    );
    sh(repo, "echo uncommitted >>mine");
    const env = { PATH: `${box.path("bin")}:${box.env.PATH}` };
    const violations = { unfinished: [], lost: [], leftOver: [] };
    let round = 0;

    /** Lands a new task, with a kill at step `fatal`. Gives the steps that were reached. */
    async function landKilled(flags, fatal) {
      const name = `t${++round}`;
      const { cwd } = await box.json("new", name, "--detach", "--cwd", "shop", "--worktree");
      const own = sh(
        cwd,
        `commit ${name}-a; echo ${name} | tee ${name}-b .env >>tracked; git rev-parse HEAD`,
      );
      sh(repo, `commit ${name}-theirs`);
      const args = ["land", name, "--check", `'${step}' check && test -e ${name}-theirs`, ...flags];
      box.write("steps", "");
      const lander = box.spawn(args, { env });
      box.write("lander", `${lander.pid}`);
      box.write("fatal", `${fatal}`);
      await lander.exit();
      box.write("fatal", "");
      const steps = textOf(box.path("steps")).trim().split("\n");
      const what = `${flags} step ${fatal}, ${steps[fatal - 1]}`;

      const again = await box.run(args);
      if (again.code !== 0) violations.unfinished.push(`${what}: ${again.stderr}`);
      const found = sh(
        repo,
        `git show main:${name}-a main:${name}-b main:${name}-theirs 2>&1 || :; git show main:tracked | grep -cx ${name} || :
       git status --porcelain; tail -1 mine; git rev-list --reflog --all | grep -c ${own} || :
       cat '${box.dataDir}'/trash/*-${name}-*/.env 2>&1 || :`,
      );
      const expected = `${name}-a\n${name}\n${name}-theirs\n1\n M mine\nuncommitted\n1\n${name}`;
      if (found !== expected) violations.lost.push(`${what}: ${found}`);
      const left = sh(
        repo,
        `git branch --list relaykit/${name}; git worktree list | grep /${name}\\  || :; find .git -name '*.lock'
       ls -A '${box.dataDir}/worktrees' | grep -w ${name} || :`,
      );
      if (left || existsSync(cwd)) violations.leftOver.push(`${what}: ${left} ${again.stderr}`);
      return steps;
    }

    const dice = new Dice();
    for (const flags of [[], ["--squash"]]) {
      const steps = await landKilled(flags, 0);
      for (const hook of HOOKS) assert(steps.includes(`hook ${hook}`), hook);
      // A `git` that only reads leaves things as the one before it did.
      const reads = /^git (rev-parse|rev-list|for-each-ref|ls-|config|show-ref|log|diff|remote|$)/;
      const telling = steps.flatMap((each, i) =>
        reads.test(each) && reads.test(steps[i - 1] ?? "") ? [] : i + 1
      );
      for (const fatal of sized(telling, [1, 2].map(() => dice.pick(telling)))) {
        assert((await landKilled(flags, fatal)).length >= fatal, `step ${fatal} was never reached`);
      }
    }
    await box.ok("stop", "--all");
    await settleAccounts(box, { landings: round }, violations);
  },
);
