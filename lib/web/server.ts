/** Listens for `relaykit web`, for as long as the process lives. */
import { rmSync } from "node:fs";
import { isIP } from "node:net";
import { Failure, messageOf } from "../failure.ts";
import { join } from "../path.ts";
import { createApp } from "./app.ts";
import { relayConnections } from "./connections.ts";
import { hostNameOf } from "./guards.ts";
import { loadPage } from "./page_files.ts";
import { Pusher } from "./push/pusher.ts";
import { newToken, tokenFromFile } from "./token.ts";

/** A socket's path has about 100 bytes, which TMPDIR may use up. */
const SOCKET_PARENT = "/tmp";

export interface ServerOptions {
  readonly dataDir: string;
  readonly address: string;
  readonly port: number;
  readonly hostNames: readonly string[];
  readonly tokenFile?: string;
  warn(message: string): void;
}

/** Dispose of it before the process exits. */
export interface Server extends Disposable {
  /** Such as `http://127.0.0.1:7420`. */
  readonly origin: string;
  readonly token: string;
  /** Whether other machines can reach it. */
  readonly isExposed: boolean;
}

export async function startServer(options: ServerOptions): Promise<Server> {
  const { dataDir, address, port, tokenFile, warn } = options;
  const ownName = nameOfAddress(address);
  const hostNames = options.hostNames.map(checkedHostName);
  const token = tokenFile === undefined ? newToken() : tokenFromFile(tokenFile);
  const page = await loadPage();
  const listener = listen(address, port);
  const pusher = new Pusher({ dataDir, token, warn });
  const app = createApp({ dataDir, token, hostNames: [ownName, ...hostNames], page, pusher });
  const scratch = Deno.makeTempDirSync({ dir: SOCKET_PARENT, prefix: "relaykit-web-" });
  const path = join(scratch, "http.sock");
  Deno.serve({ path, onListen: () => {} }, app.fetch);
  relayConnections(listener, path);
  return {
    origin: `http://${ownName}:${listener.addr.port}`,
    token,
    isExposed: !/^(127\.|::1$)/.test(address),
    [Symbol.dispose](): void {
      pusher[Symbol.dispose]();
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}

function listen(address: string, port: number): Deno.TcpListener {
  try {
    return Deno.listen({ hostname: address, port });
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
