import { assert } from "@std/assert";
import { existsSync } from "node:fs";
import { runConformance } from "../client/run_conformance.ts";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { overSsh } from "./machines.ts";

overSsh("the sessions of another machine conform", async ({ box, near, sshd }) => {
  installScripted(`${sshd.home}/.config`);
  await runConformance(box, { ...near.env, CONFORMANCE_SSH: "far" });
  assert(!existsSync(near.env.RELAYKIT_DATA_DIR));
});
