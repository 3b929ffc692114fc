import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import { e2e } from "../support/sandbox.ts";
import { runConformance } from "./run_conformance.ts";

e2e("the sessions of this machine conform", async (box) => {
  installScripted(box.path(".config"));
  await runConformance(box);
});
