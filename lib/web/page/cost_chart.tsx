/** A table with a bar for what each agent cost on each day. */
import type { ComponentChildren } from "preact";
import type { SessionRecap } from "../../history/recap.ts";
import { type Cost, describeCost, totalCost } from "../../turns/cost.ts";
import { visible } from "./text.tsx";

const TONES = ["busy", "good", "attention", "bad", "quiet"];

export function CostChart({ sessions }: { sessions: readonly SessionRecap[] }): ComponentChildren {
  const turns = sessions.flatMap(({ agent, turns }) =>
    turns.flatMap(({ at, cost }) => cost ? [{ agent, at, cost, day: dayOf(at) }] : [])
  ).sort((a, b) => b.at - a.at);
  const agents = [...new Set(turns.map(({ agent }) => agent))].sort();
  const rows = [...Map.groupBy(turns, ({ day }) => day)].flatMap(([day, ofDay]) =>
    agents.flatMap((agent) => {
      const costs = ofDay.filter((turn) => turn.agent === agent).map(({ cost }) => cost);
      return costs.length > 0 ? [{ day, agent, cost: totalCost(costs) }] : [];
    })
  );
  // Bars of dollars would make a model with no price look free.
  const isPriced = rows.every(({ cost }) => cost.dollars !== undefined && !cost.unpriced);
  const sizeOf = (cost: Cost): number => isPriced ? cost.dollars! : cost.tokens;
  const most = Math.max(...rows.map(({ cost }) => sizeOf(cost))) || 1;
  return (
    <table class="chart">
      <caption class="facts">
        By day and agent. The bars are {isPriced ? "dollars" : "tokens"}.
      </caption>
      <tbody>
        {rows.map(({ day, agent, cost }, at) => (
          <tr key={`${day} ${agent}`}>
            <th scope="row">
              <span class={rows[at - 1]?.day === day ? "unseen" : undefined}>{day}</span>
            </th>
            <td class={TONES[agents.indexOf(agent) % TONES.length]}>
              {visible(agent)} <span class="facts">{visible(describeCost(cost))}</span>
              <div class="bar" style={{ width: `${100 * sizeOf(cost) / most}%` }} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function dayOf(at: number): string {
  return new Date(at).toLocaleDateString(undefined, { month: "short", day: "numeric" });
}
