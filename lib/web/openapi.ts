/** Describes the routes in OpenAPI 3.1, from the schemas that check them. */
import * as z from "zod";
import { VERSION } from "../version.ts";
import type { Route } from "./route.ts";
import { Problem } from "./schemas.ts";

const MEDIA_TYPES = { events: "text/event-stream", json: "application/json" };
const STATUSES = { created: "201", websocket: "101", events: "200" };

export function describeApi(routes: readonly Route[]): object {
  const schemas: Record<string, unknown> = {};

  /** As input, an object's schema allows more fields unless it is strict, as replies need. */
  function jsonSchema(schema: z.core.$ZodType): Record<string, unknown> {
    const text = JSON.stringify(z.toJSONSchema(z.array(schema), { io: "input" }));
    const { items, $defs } = JSON.parse(text.replaceAll("#/$defs/", "#/components/schemas/"));
    Object.assign(schemas, $defs);
    return items;
  }

  function content(schema: z.core.$ZodType, type = MEDIA_TYPES.json): object {
    return { [type]: { schema: jsonSchema(schema) } };
  }

  function operation({ id, path, summary, query, body, gives, as }: Route): object {
    const inPath = Array.from(path.matchAll(/{(\w+)}/g), ([, name]) => (
      { name, in: "path", required: true, schema: { type: "string" } }
    ));
    const inQuery = Object.entries(query?.shape ?? {}).map(([name, schema]) => (
      { name, in: "query", schema: jsonSchema(schema) }
    ));
    return {
      operationId: id,
      summary,
      parameters: [...inPath, ...inQuery],
      requestBody: body && { required: !body.safeParse({}).success, content: content(body) },
      responses: {
        [as ? STATUSES[as] : "200"]: {
          description: as === "events" || as === "websocket" ? "Each message" : "The result",
          content: content(gives, as === "events" ? MEDIA_TYPES.events : MEDIA_TYPES.json),
        },
        default: { description: "Why it was refused, or failed", content: content(Problem) },
      },
    };
  }

  const paths: Record<string, Record<string, object>> = {};
  for (const each of routes) (paths[`/api${each.path}`] ??= {})[each.method] = operation(each);
  return {
    openapi: "3.1.0",
    info: { title: "relaykit", version: VERSION },
    security: [{ token: [] }],
    paths,
    components: { schemas, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}
