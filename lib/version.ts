import config from "../deno.json" with { type: "json" };

/** This release of relaykit. */
export const VERSION: string = config.version;
