/** The route that says which turn wrote each line of a file. */
import * as z from "zod";
import { blame } from "../blame/blame.ts";
import { Failure } from "../failure.ts";
import { checkoutOf } from "../git/branch.ts";
import { resolve } from "../path.ts";
import { isWithin } from "../tasks/task.ts";
import { type Route, route, sessionOf } from "./route.ts";

const Line = z.object({
  line: z.int(),
  text: z.string(),
  commit: z.string().nullable(),
  session: z.string().nullable().describe("Null, as the next five, if no turn is known for it."),
  sessionId: z.string().nullable(),
  turn: z.int().nullable(),
  agent: z.string().nullable(),
  model: z.string().nullable(),
  intervened: z.boolean().nullable(),
  doubt: z.string().optional(),
  canBeOpened: z.boolean().describe("The session of that name is still the one that wrote it."),
});
export type LineAuthor = z.infer<typeof Line>;

export const BLAME_ROUTES: readonly Route[] = [
  route({
    id: "blame",
    method: "get",
    path: "/sessions/{name}/blame",
    summary: "The turn that wrote each line of a file in its checkout",
    query: z.strictObject({ path: z.string().min(1).describe("From the top of the checkout.") }),
    gives: z.array(Line),
    async handle(call): Promise<LineAuthor[]> {
      const { dataDir, sessions, query: { path } } = call;
      const cwd = checkoutOf((await (await sessionOf(call)).info()).directory);
      if (!cwd || !isWithin(cwd, resolve(cwd, path))) {
        throw new Failure(`${path} is in no checkout of that session's`, "usage");
      }
      const lines = await blame(path, { dataDir, cwd });
      const ids = new Map<string | null, string | undefined>();
      for (const name of new Set(lines.flatMap(({ session }) => session ?? []))) {
        ids.set(name, (await sessions.find(name).catch(() => undefined))?.id);
      }
      return lines.map((line) => ({
        ...line,
        canBeOpened: ids.get(line.session) === line.sessionId,
      }));
    },
  }),
];
