/**
 * `deno task test:agents [FILE...] [FLAGS]`: installs the real CLIs, then runs their tests in a
 * network namespace that has only loopback.
 */
import { fileURLToPath } from "node:url";
import { CLI_NAMES } from "./clis.ts";
import { installed } from "./install.ts";

const INSIDE = "--inside";
const AF_INET = 2, SOCK_DGRAM = 2, SIOCSIFFLAGS = 0x8914n, IFF_UP = 1;

/** What `ip link set lo up` does, on a machine that may have no `ip`. */
function raiseLoopback(): void {
  const { symbols: { socket, ioctl } } = Deno.dlopen("libc.so.6", {
    socket: { parameters: ["i32", "i32", "i32"], result: "i32" },
    ioctl: { parameters: ["i32", "u64", "buffer"], result: "i32" },
  });
  const request = new Uint8Array(40);
  request.set(new TextEncoder().encode("lo"));
  request[16] = IFF_UP;
  if (ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, request) !== 0) {
    throw new Error("cannot bring loopback up");
  }
}

async function run(program: string, args: string[]): Promise<number> {
  return (await new Deno.Command(program, { args }).spawn().status).code;
}

if (Deno.args[0] === INSIDE) {
  raiseLoopback();
  const args = Deno.args.slice(1);
  const paths = args.some((arg) => arg.endsWith(".ts")) ? [] : ["tests/agents"];
  Deno.exit(
    await run(Deno.execPath(), ["test", "-A", "--no-check", "--parallel", ...paths, ...args]),
  );
}
if (Deno.build.os !== "linux") throw new Error("these tests need a Linux network namespace");
await Promise.all(CLI_NAMES.map(installed));
const namespaces = Deno.uid() === 0 ? ["--net"] : ["--net", "--map-root-user"];
const self = [Deno.execPath(), "run", "-A", fileURLToPath(import.meta.url), INSIDE];
Deno.exit(await run("unshare", [...namespaces, ...self, ...Deno.args]));
