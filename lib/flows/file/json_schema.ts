/** Compiles users' JSON Schemas. The validator loads only when a flow has one. */
import type { ErrorObject, ValidateFunction } from "../../deps/ajv.ts";

const MAX_ERRORS_TOLD = 5;

/** Says what is wrong with a value, or nothing if it matches. */
export type Validator = (value: unknown) => string | undefined;

const compiled = new Map<string, ValidateFunction>();

/** Compiles a schema of draft 2020-12 or, if it says so, draft 7. Throws if it is not one. */
export async function compileSchema(schema: Record<string, unknown>): Promise<Validator> {
  const key = JSON.stringify(schema);
  const validate = compiled.get(key) ?? await compile(schema);
  compiled.set(key, validate);
  return (value) =>
    validate(value)
      ? undefined
      : validate.errors?.slice(0, MAX_ERRORS_TOLD).map(describe).join("; ");
}

async function compile(schema: Record<string, unknown>): Promise<ValidateFunction> {
  // Such a validator returns a promise, which would pass for success.
  if (schema.$async) throw new Error('"$async" is not supported');
  const { Ajv, Ajv2020 } = await import("../../deps/ajv.ts");
  const Validator = String(schema.$schema).includes("draft-07") ? Ajv : Ajv2020;
  return new Validator({
    allErrors: true,
    logger: false,
    ownProperties: true,
    strict: false,
    strictSchema: true, // A misspelt keyword would otherwise check nothing.
    validateFormats: false,
  }).compile(schema);
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const subject = params.additionalProperty ?? params.allowedValues;
  const detail = subject === undefined ? "" : ` (${JSON.stringify(subject)})`;
  return `${instancePath || "the value"} ${message}${detail}`;
}
