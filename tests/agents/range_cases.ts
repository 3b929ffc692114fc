/** The cases that `range.ts` runs on one version of one CLI. */
import { CLIS } from "./clis.ts";
import { testEssentials } from "./essentials.ts";

const name = Deno.env.get("RANGE_CLI");
CLIS[name].version = Deno.env.get("RANGE_VERSION");
testEssentials(name);
