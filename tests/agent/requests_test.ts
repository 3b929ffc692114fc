import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import * as fc from "fast-check";
import { BUILT_IN } from "../../lib/agent/clis/built_in.ts";
import {
  callShownBy,
  describeApproval,
  MAX_REQUEST_TEXT,
} from "../../lib/agent/requests/approval_text.ts";
import { offeredOptions } from "../../lib/agent/requests/options.ts";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { restartArgs } from "../../lib/agent/launch/user_args.ts";

const profile = (name) => findProfile(name, "/nonexistent");
const call = (id, command, more) => ({ id, name: "Bash", input: { command }, ...more });

function kinds(name, text, labels, inTurn = true) {
  const where = { inTurn, onlyRefusals: false };
  const options = offeredOptions({ text, labels }, profile(name).options, where);
  return Object.fromEntries(options.map(({ label, kind }) => [label, kind]));
}

Deno.test("a yes with any further words is not once, unless the profile knows it", async () => {
  const lasting = {
    claude: ["Yes, and use auto mode", "Yes, allow reading from etc/ from this project"],
    codex: ["Yes, and allow this host in the future"],
    gemini: ["Allow for this session", "Yes, automatically accept edits"],
  };
  for (const [name, labels] of Object.entries(lasting)) {
    for (const label of labels) assertEquals(kinds(name, "?", [label])[label], "allow_always");
  }
  await fc.assert(
    fc.property(fc.stringMatching(/^(Yes|Allow),? [a-z]{5,9}( [a-z]+)?$/), (label) => {
      assertEquals(kinds("claude", "?", [label])[label], "allow_always");
    }),
    { seed: 1 },
  );
});

Deno.test("a dialog that would change saved settings can only be refused", () => {
  const labels = ["Yes, set auto mode as my default permission mode", "No, keep manual mode"];
  assertEquals(kinds("claude", "Make auto mode your default permission mode?", labels, false), {
    "No, keep manual mode": "reject_once",
  });
  for (const name of BUILT_IN.keys()) {
    const offer = kinds(name, "Try the new model?", ["Yes", "No, never ask again"], false);
    assertEquals(offer, { Refuse: "reject_once" }, name);
  }
});

Deno.test("a dialog with no refusal of its own gets one", () => {
  const labels = ["Trust and continue", "Back to Agent Command Center"];
  assertEquals(kinds("codex", "Trust this folder? Codex can read", labels, false), {
    "Trust and continue": "allow_always",
    Refuse: "reject_once",
  });
});

Deno.test("a dialog is tied to the call that it shows, and to none if that cannot be told", () => {
  const calls = [call("a", "touch a"), call("ab", "touch ab")];
  assertEquals(callShownBy({ text: "$ touch a" }, calls).id, "a");
  assertEquals(callShownBy({ text: "$ touch ab" }, calls).id, "ab");
  assertEquals(callShownBy({ text: "$ rm -r src" }, calls), undefined);
  const sameEnds = [call("a", "rm a\necho done"), call("b", "rm b\necho done")];
  assertEquals(callShownBy({ text: "echo done" }, sameEnds), undefined);
  const task = call("t", "please run touch a", { kind: "delegate" });
  assertEquals(callShownBy({ text: "touch a" }, [task]), undefined);
});

Deno.test("an approval's text hides nothing behind a control character, and says when it is cut", () => {
  const dialog = { text: "echo safe\nDo you want to proceed?" };
  const { text } = describeApproval(dialog, call("a", "rm -r src #\x1b[2Kecho safe"));
  assertStringIncludes(text, "rm -r src #␛[2Kecho safe");
  assertStringIncludes(text, "Do you want to proceed?");
  assert(describeApproval(dialog, call("a", "x".repeat(MAX_REQUEST_TEXT))).truncated);
});

Deno.test("a restart keeps the user's options, and drops their prompt and their conversation", () => {
  const cases = [
    ["claude", "--verbose hello --effort high", "--verbose --effort high"],
    ["claude", "--add-dir a b --session-id 7 -- hello", "--add-dir a b"],
    ["claude", "-c hello --permission-mode=plan", "--permission-mode=plan"],
    ["codex", "resume 7 -s read-only hello", "-s read-only"],
    ["codex", "-mgpt hello", "-mgpt"],
    ["gemini", "-y -i hello --resume=7", "-y"],
    ["opencode", "project --prompt hello -s 7", "project"],
    ["copilot", "--allow-tool a b -i hello", "--allow-tool a b"],
  ];
  for (const [name, args, kept] of cases) {
    assertEquals(restartArgs(args.split(" "), profile(name).arguments, true).join(" "), kept);
  }
  const theirChoice = ["--resume", "7", "hello"];
  assertEquals(restartArgs(theirChoice, profile("claude").arguments, false), ["--resume", "7"]);
});
