/** Checks what relaykit writes against the JSON Schema of ACP version 1, as the SDK ships it. */
import schema from "@agentclientprotocol/sdk/schema/v1/schema.json" with { type: "json" };
import { Ajv2020 } from "ajv/dist/2020.js";

const ajv = new Ajv2020({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  code: { optimize: false },
});
ajv.addSchema({ $defs: schema.$defs }, "acp");

function definitionFor(method, isResponse) {
  const [name] =
    Object.entries(schema.$defs).find(([name, definition]) =>
      definition["x-method"] === method && name.endsWith("Response") === isResponse
    ) ?? [];
  if (!name) throw new Error(`ACP has no method ${method}`);
  return name;
}

/** The fields of a definition, with those of the variants and definitions that it is made of. */
function fieldsOf({ $ref, properties = {}, anyOf = [], allOf = [] }) {
  if ($ref) return fieldsOf(schema.$defs[$ref.split("/").at(-1)]);
  return [...Object.keys(properties), ...[...anyOf, ...allOf].flatMap(fieldsOf)];
}

function check(name, value) {
  const validate = ajv.getSchema(`acp#/$defs/${name}`);
  if (!validate(value)) {
    throw new Error(`not a ${name}: ${JSON.stringify(value)}: ${ajv.errorsText(validate.errors)}`);
  }
  // The schema lets unknown fields through, but the protocol forbids them.
  const known = fieldsOf(schema.$defs[name]);
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown) throw new Error(`a ${name} has no field "${unknown}"`);
}

/**
 * Throws unless `message` is valid for its method; `answered` is the method of a response. The
 * schema's own root would not do, since it takes any parameters as those of an extension.
 */
export function checkMessage(message, answered) {
  const { jsonrpc, id: _id, method, params, result, error, ...rest } = message;
  const parts = [method, result, error].filter((part) => part !== undefined);
  if (jsonrpc !== "2.0" || parts.length !== 1 || Object.keys(rest).length > 0) {
    throw new Error(`not JSON-RPC: ${JSON.stringify(message)}`);
  }
  if (error) check("Error", error);
  else if (method) check(definitionFor(method, false), params);
  else check(definitionFor(answered, true), result);
}
