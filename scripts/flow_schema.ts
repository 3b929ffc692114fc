/** Writes docs/flow.schema.json from the schema that `flows check` uses. Run `deno fmt` after it. */
import { flowJsonSchema } from "../lib/flows/file/spec.ts";

const path = new URL("../docs/flow.schema.json", import.meta.url);
await Deno.writeTextFile(path, `${JSON.stringify(flowJsonSchema(), null, 2)}\n`);
