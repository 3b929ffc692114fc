import { assertEquals } from "@std/assert";
import { until } from "../support/until.ts";
import { flow, human, reasons } from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { settableClock } from "./machine.ts";

const isOpen = async (box) => (await box.run(["answer"])).stdout.includes("gate?");

e2e("a question outlasts a clock that is set forward past its timeout", async (box) => {
  const setClock = settableClock(box);
  const runner = box.spawn(flow(box, [human("gate", { timeoutMs: 3_600_000 })]));
  await until(() => isOpen(box), "the question");
  setClock("+5h");
  await until(() => isOpen(box), "the question to be open by the new clock");
  await box.ok("answer", "r/gate", "yes");
  assertEquals(await runner.exit(), 0);
});

e2e("a question times out although the clock is set back", async (box) => {
  const setClock = settableClock(box);
  const runner = box.spawn(flow(box, [human("gate", { timeoutMs: 2000 })]));
  await runner.waitFor("gate?", "stderr");
  setClock("-5h");
  assertEquals(await runner.exit(), 1);
  assertEquals(reasons(box, "gate"), ["timeout"]);
});
