import { until } from "../support/until.ts";
import { acpxCases, acpxFor } from "./acpx.ts";
import { acpTest } from "./client.ts";

acpTest("acpx drives the scripted TUI", async ({ box, seen, step }) => {
  box.env.PATH = "/usr/bin:/bin";
  const acpx = await acpxFor(box, "scripted-exact", box.dir);
  const isStalled = () => seen("prompt").includes("mock-stall long");
  const cases = acpxCases(acpx, box.dir, (word) => `The word is **${word}**.`, isStalled);
  for (const [name, test] of Object.entries(cases)) await step(name, test);
  await until(async () => (await box.json("ls")).every(({ state }) => state === "ended"));
});
