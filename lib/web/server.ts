/** Listens for `relaykit web`, for as long as the process lives. */
import { isIP } from "node:net";
import { Failure, messageOf } from "../failure.ts";
import { createApp } from "./app.ts";
import { hostNameOf } from "./guards.ts";
import { loadPage } from "./page_files.ts";
import { newToken, tokenFromFile } from "./token.ts";

export interface ServerOptions {
  readonly dataDir: string;
  readonly address: string;
  readonly port: number;
  readonly hostNames: readonly string[];
  readonly tokenFile?: string;
}

export interface Server {
  /** Such as `http://127.0.0.1:7420`. */
  readonly origin: string;
  readonly token: string;
  /** Whether other machines can reach it. */
  readonly isExposed: boolean;
}

export async function startServer(options: ServerOptions): Promise<Server> {
  const { dataDir, address, port, tokenFile } = options;
  const ownName = nameOfAddress(address);
  const hostNames = options.hostNames.map(checkedHostName);
  const token = tokenFile === undefined ? newToken() : tokenFromFile(tokenFile);
  const page = await loadPage();
  const app = createApp({ dataDir, token, hostNames: [ownName, ...hostNames], page });
  try {
    const { addr } = Deno.serve({ hostname: address, port, onListen: () => {} }, app.fetch);
    const isExposed = !/^(127\.|::1$)/.test(address);
    return { origin: `http://${ownName}:${addr.port}`, token, isExposed };
  } catch (error) {
    if (error instanceof Deno.errors.AddrInUse) {
      throw new Failure(`port ${port} is in use; choose another with --port, or 0 for any`);
    }
    throw new Failure(`cannot listen on ${address}, port ${port}: ${messageOf(error)}`);
  }
}

/** What to call the server in its own address. One that listens everywhere is on loopback too. */
function nameOfAddress(address: string): string {
  const name = isIP(address) && hostNameOf(address.includes(":") ? `[${address}]` : address);
  if (!name) throw new Failure(`--listen takes an IP address, not "${address}"`, "usage");
  return { "0.0.0.0": "127.0.0.1", "[::]": "[::1]" }[name] ?? name;
}

function checkedHostName(given: string): string {
  const name = hostNameOf(given);
  if (name) return name;
  throw new Failure(`--allow-host takes a name such as example.com, not "${given}"`, "usage");
}
