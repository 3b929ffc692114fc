/** The table of scenarios that every CLI runs. docs/agents.md shows what is left out. */
import { assertEquals } from "@std/assert";
import { RESTARTED_CLIS } from "../clis.ts";
import { exceptionRows } from "../exception_rows.ts";
import { FEATURES } from "../features.ts";
import { DIALOGS } from "./dialogs.ts";
import { LAUNCHES } from "./launches.ts";
import { prepared, startEverydaySession } from "./session.ts";
import { TURNS } from "./turns.ts";

/** These share one session, and each leaves it fit for any other. */
export const EVERYDAY = [...TURNS, ...DIALOGS];
export const SCENARIOS = [...EVERYDAY, ...LAUNCHES];

/** Why the CLI cannot run the scenario, if it lacks the feature. */
export function whyNot(name, { needs }) {
  return [needs].flat().map((need) => FEATURES[name][need]).find((why) => typeof why === "string");
}

/** Runs a scenario of the everyday session. Nobody types there, so no turn may be a person's. */
export async function play(cli, scenario) {
  await scenario.run(cli);
  assertEquals(cli.client.all("prompt").filter(({ by }) => by === "person"), []);
}

export function testScenarios(name) {
  Deno.test(`${name} is right in the everyday scenarios`, async (t) => {
    await using cli = await prepared(name);
    await startEverydaySession(cli);
    for (const scenario of EVERYDAY.filter((scenario) => !whyNot(name, scenario))) {
      if (!await t.step(scenario.name, () => play(cli, scenario))) break;
    }
  });
  const launches = RESTARTED_CLIS.includes(name) ? LAUNCHES : [];
  for (const scenario of launches.filter((scenario) => !whyNot(name, scenario))) {
    Deno.test(`${name}: ${scenario.name}`, async () => {
      await using cli = await prepared(name);
      await scenario.run(cli);
    });
  }
}

/** The manual's table of what is left out, without the padding of its cells. */
export function tableRows() {
  const rows = SCENARIOS.map((scenario) => [scenario.name, (name) => whyNot(name, scenario)]);
  return exceptionRows(["Scenario", "Left out"], rows);
}
