/** Imported first, so that an older Deno fails with one line, not with a fault somewhere inside. */
const [major, minor] = Deno.version.deno.split(".").map(Number);
if (major < 2 || (major === 2 && minor < 9)) {
  const error = new Error(`relaykit needs Deno 2.9 or later, not ${Deno.version.deno}; upgrade it`);
  error.stack = error.message;
  throw error;
}
