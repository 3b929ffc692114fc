/** Random changes to a checkout, as shell commands. Each may fail, as a move onto a directory does. */
import * as fc from "fast-check";

const NAMES = [
  "a",
  "b",
  "dir",
  "dir/a",
  "dir/sub/b",
  "a/inner",
  "'with space'",
  "./-dash",
  "$'new\\nline'",
  "$'caf\\xe9'",
  "'né \"q\" \\ *'",
];
const CONTENTS = [
  "seq 40",
  "echo one",
  "printf 'no end'",
  "printf 'dos\\r\\nline\\r\\n'",
  "printf 'caf\\xe9\\n'",
  "printf '\\0\\1\\xff'",
  "printf '\\xef\\xbb\\xbfbom\\n'",
  "true",
];
const GIT = [
  "git add -A",
  "git add -A; git commit -qm work",
  "git add -A; git commit -q --amend -m again",
  "git stash -q -u",
  "git stash pop -q",
  "git reset -q --hard",
  "git reset -q --soft HEAD~",
  "git rm -rq --cached .",
  "git checkout -q -b branch-$RANDOM",
  "git ls-files -z | git update-index -z --assume-unchanged --stdin",
  "git reflog expire --expire=now --all; git gc -q --prune=now",
];

const name = fc.constantFrom(...NAMES);
const contents = fc.constantFrom(...CONTENTS);
const room = (path) => `rm -rf ${path}; mkdir -p "$(dirname ${path})"`;

const change = fc.oneof(
  fc.tuple(name, contents).map(([path, write]) => `${room(path)}; ${write} >${path}`),
  fc.tuple(name, contents).map(([path, write]) => `[ -L ${path} ] || ${write} >>${path}`),
  fc.tuple(name, name).map(([from, to]) => `mv ${from} ${to}`),
  fc.tuple(name, fc.constantFrom("+x", "-x")).map(([path, how]) =>
    `[ -f ${path} ] && chmod ${how} ${path}`
  ),
  fc.tuple(name, fc.constantFrom("dir", "b", "nowhere")).map(([path, to]) =>
    `${room(path)}; ln -s ${to} ${path}`
  ),
  name.map((path) => `rm -rf ${path}`),
  fc.constantFrom(...GIT),
);

export const START = `mkdir -p dir/sub; seq 30 >a; seq 9 >b; echo x >dir/a; echo y >dir/sub/b
  git add .; git commit -qm first; echo untracked >'with space'`;

/** The script of one turn. */
export const turnScript = fc.array(change, { minLength: 1, maxLength: 5 })
  .map((commands) => `set +e\n${commands.join("\n")}\ntrue`);

/** `SEED` and `RUNS` change the cases, as for the other property tests. */
export function cases(count) {
  const [seed = 1, runs = 1] = ["SEED", "RUNS"].map((name) => Deno.env.get(name));
  return { seed: Number(seed), numRuns: count * Number(runs) };
}
