import { Failure } from "../lib/failure.ts";
import { EndingSignals } from "../lib/signals.ts";
import { onAbort } from "../lib/wait.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { note, print, printJson, warn } from "./print.ts";

const DEFAULT_PORT = "7420";
const LOOPBACK = "127.0.0.1";

export default defineCommand({
  details: "Prints the page's address. Whoever has the token in it has a shell as you.\n" +
    "Stopping the server affects no session.",
  flags: {
    port: { value: "N", help: `Where to listen; 0 picks a free port (default: ${DEFAULT_PORT})` },
    listen: { value: "ADDRESS", help: `Listen on this IP address, not on ${LOOPBACK}` },
    "allow-host": { value: "NAME", repeat: true, help: "Also answer to this host name" },
    "token-file": { value: "PATH", help: "Keep the token here, so that it outlasts a restart" },
    qr: { help: "Also show the address as a QR code, for a phone" },
    ...JSON_FLAG,
  },
  examples: [
    "relaykit web",
    "relaykit web --token-file ~/.relaykit-token --allow-host agents.example.com",
  ],
  async run({ flags, dataDir }): Promise<number> {
    const { port = DEFAULT_PORT, listen = LOOPBACK, "token-file": tokenFile } = flags;
    if (!/^\d{1,5}$/.test(port) || Number(port) > 65535) {
      throw new Failure(`--port takes a number from 0 to 65535, not "${port}"`, "usage");
    }
    if (flags.qr && (flags.json || !Deno.stdout.isTerminal())) {
      throw new Failure("--qr shows the token, so it needs a terminal and no --json", "usage");
    }
    // Help and completions load every command's file, and must not load the web libraries.
    const { startServer } = await import("../lib/web/server.ts");
    using ending = new EndingSignals();
    using server = await startServer({
      dataDir,
      address: listen,
      port: Number(port),
      hostNames: flags["allow-host"],
      tokenFile,
      warn,
    });
    const { origin, token, isExposed } = server;
    const url = `${origin}/#token=${token}`;
    // Output that is no terminal may be a service's log, and the file has the token anyway.
    const isSecret = tokenFile !== undefined && !Deno.stdout.isTerminal();
    if (flags.json) printJson(isSecret ? { origin } : { url, origin, token });
    else print(isSecret ? `${origin}/` : url);
    if (flags.qr) {
      // A phone that has no forwarded port comes through the proxy, if there is one.
      const [name] = flags["allow-host"];
      print(await qrCode(name && !isExposed ? `https://${name}/#token=${token}` : url));
    }
    if (isSecret) note(`Add #token= and the token from ${tokenFile} to that address.`);
    if (isExposed) {
      warn("plain HTTP beyond loopback shows the token to the network; use TLS or ssh");
    }
    await new Promise<void>((resolve) => onAbort(ending.signal, resolve));
    return ending.exitCode!;
  },
});

/** In white on black, whatever the terminal's own colours are, and with `text` below it. */
async function qrCode(text: string): Promise<string> {
  const { renderUnicodeCompact } = await import("uqr");
  const rows = renderUnicodeCompact(text, { border: 2 }).split("\n");
  return [...rows.map((row) => `\x1b[97;40m${row}\x1b[0m`), text].join("\n");
}
