/** Runs Deno in a network namespace that has only loopback. */
import { fileURLToPath } from "node:url";

const AF_INET = 2, SOCK_DGRAM = 2, SIOCSIFFLAGS = 0x8914n, IFF_UP = 1;

/** The command that runs `deno ARGS...` so. The project's packages are fetched first. */
export function onLoopback(args: string[], options: Deno.CommandOptions = {}): Deno.Command {
  if (Deno.build.os !== "linux") throw new Error("real CLIs need a Linux network namespace");
  const install = new Deno.Command(Deno.execPath(), { args: ["install", "-q"], stderr: "inherit" });
  if (!install.outputSync().success) throw new Error("cannot fetch the project's packages");
  const namespaces = Deno.uid() === 0 ? ["--net"] : ["--net", "--map-root-user"];
  const self = [Deno.execPath(), "run", "-A", fileURLToPath(import.meta.url)];
  return new Deno.Command("unshare", { ...options, args: [...namespaces, ...self, ...args] });
}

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

if (import.meta.main) {
  raiseLoopback();
  Deno.exit((await new Deno.Command(Deno.execPath(), { args: Deno.args }).spawn().status).code);
}
