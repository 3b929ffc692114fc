/** What `top` is showing. */
import type { OpenRequest } from "../client/requests.ts";
import { isLongOver, urgencyOf } from "../client/summary.ts";
import { runNeedsPerson } from "../turns/needs.ts";
import { underLeads } from "../workers/tree.ts";
import type { Machine, Row } from "./machine.ts";

/** A line to type, at the bottom of the screen. */
export interface Field {
  label: string;
  text: string;
  /** Runs at Enter, with the field closed. */
  submit(text: string): void;
  /** Runs at Tab. */
  tab?(): void;
  /** The first key is the whole answer. */
  readonly oneKey?: boolean;
}

/** Text that takes the place of the list, and can be scrolled. */
export interface Page {
  readonly title: string;
  /** `style` is SGR parameters. A `margin` keeps an agent's text from passing for relaykit's own. */
  readonly lines: readonly {
    readonly text: string;
    readonly style?: string;
    readonly margin?: string;
  }[];
  /** The request that it shows, as it was when the page opened. */
  readonly asks?: { readonly key: string; readonly request: OpenRequest };
  /** The first row on the screen. */
  top: number;
  /** Set by drawing: how many rows fit, and whether the last has been on the screen. */
  height: number;
  readToEnd: boolean;
}

export interface State {
  readonly machines: readonly Machine[];
  /** The key of the selected row. It stays with its session when the order changes. */
  selected?: string;
  preview?: { readonly key: string; readonly lines: readonly string[] };
  page?: Page;
  field?: Field;
  /** A command of relaykit's that is to have the terminal next, for the session of `row`. */
  errand?: { readonly row: Row; readonly command: "exec" | "land"; readonly flags: string[] };
  /** Also list the sessions that ended long ago. */
  showsAll?: boolean;
  /** What came of the last action, until the next key. */
  message?: string;
}

/** Those that need a person come first, and those that have ended last. Workers follow their lead. */
export function rowsOf({ machines, showsAll }: State): Row[] {
  const rank = ({ info, run }: Row): number => {
    if (!info) return run && !runNeedsPerson(run) ? 2 : 0;
    return info.state === "ended" ? 3 : urgencyOf(info);
  };
  const sorted = machines.flatMap((machine) => machine.rows)
    .filter(({ info }) => showsAll || !info || !isLongOver(info))
    .sort((a, b) => rank(a) - rank(b) || (a.label < b.label ? -1 : 1));
  return underLeads(sorted, ({ info }) => info).map(({ row, depth }) => ({ ...row, depth }));
}

export function selectedRow(state: State): Row | undefined {
  return rowsOf(state).find(({ key }) => key === state.selected);
}
