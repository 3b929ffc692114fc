/**
 * A far machine: a real `sshd` on loopback, behind a {@link Proxy}, with throwaway keys and a home
 * of its own. An `ssh` on `path` gives the real one a configuration in which it is the host `far`.
 */
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { shellQuote } from "../../lib/terminal/printable.ts";
import { pollUntil } from "../../lib/wait.ts";
import { Proxy } from "./proxy.ts";

const LOOPBACK = "127.0.0.1";
const START_MS = 30_000;

export class Sshd implements AsyncDisposable {
  readonly home: string;
  /** The PATH for the near side. */
  readonly path: string;
  readonly proxy: Proxy;
  readonly #listener = Deno.listen({ hostname: LOOPBACK, port: 0 });
  readonly #port = freePort();
  #server: Deno.ChildProcess | undefined;

  private constructor(private readonly dir: string) {
    this.home = join(dir, "far");
    this.path = `${join(dir, "ssh/bin")}:${Deno.env.get("PATH")}`;
    this.proxy = new Proxy(
      this.#listener,
      () => Deno.connect({ hostname: LOOPBACK, port: this.#port }),
    );
  }

  /** Starts one under `dir`. There, `relaykit` runs `exe` with `env` added. */
  static async start(dir: string, exe: string[], env: Record<string, string>): Promise<Sshd> {
    const sshd = new Sshd(dir);
    const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
    sshd.install(`exec env ${[...settings, ...exe].map(shellQuote).join(" ")} "$@"`);
    const ssh = `exec /usr/bin/ssh -F ${shellQuote(sshd.file("config"))} "$@"`;
    writeFile(sshd.file("bin/ssh"), `#!/bin/sh\n${ssh}\n`);
    sshd.makeKey("host");
    sshd.makeKey("user");
    writeFile(sshd.file("known_hosts"), `far ${Deno.readTextFileSync(sshd.file("host.pub"))}`);
    sshd.configure("");
    await sshd.listen();
    return sshd;
  }

  file(name: string): string {
    return join(this.dir, "ssh", name);
  }

  /** Makes `script` the far side's relaykit, where `scripts/install` puts it. */
  install(script: string): void {
    writeFile(join(this.home, ".local/bin/relaykit"), `#!/bin/sh\n${script}\n`);
  }

  /** Makes a key pair, in place of any of that name. */
  makeKey(name: string, passphrase = ""): void {
    const draft = this.file("draft");
    const args = ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", draft];
    new Deno.Command("ssh-keygen", { args, stderr: "inherit" }).outputSync();
    for (const end of ["", ".pub"]) Deno.renameSync(draft + end, this.file(name + end));
  }

  /** Writes the client's configuration, with `first` taking precedence. */
  configure(first: string): void {
    const lines = [
      first,
      "Host *",
      `HostName ${LOOPBACK}`,
      `Port ${this.#listener.addr.port}`,
      "HostKeyAlias far",
      `IdentityFile ${this.file("user")}`,
      "IdentitiesOnly yes",
      "IdentityAgent none",
      `UserKnownHostsFile ${this.file("known_hosts")}`,
      "GlobalKnownHostsFile /dev/null",
      "KexAlgorithms curve25519-sha256",
    ];
    writeFile(this.file("config"), lines.join("\n"));
  }

  async listen(): Promise<void> {
    // Run as root, sshd needs this empty directory, which only its service would otherwise make.
    if (Deno.uid() === 0) Deno.mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
    const lines = [
      `ListenAddress ${LOOPBACK}:${this.#port}`,
      `HostKey ${this.file("host")}`,
      `AuthorizedKeysFile ${this.file("user.pub")}`,
      `AllowUsers ${userInfo().username}`,
      `SetEnv HOME=${this.home} PATH=/usr/bin:/bin`,
      "AuthenticationMethods publickey",
      "PermitUserRC no",
      "StrictModes no",
      "PidFile none",
    ];
    writeFile(this.file("sshd_config"), lines.join("\n"));
    writeFile(this.file("log"), "");
    const args = ["-D", "-f", this.file("sshd_config"), "-E", this.file("log")];
    this.#server = new Deno.Command("/usr/sbin/sshd", { args, clearEnv: true }).spawn();
    const log = (): string => Deno.readTextFileSync(this.file("log"));
    if (await pollUntil(() => log().includes("Server listening"), START_MS)) return;
    throw new Error(`sshd did not start: ${log()}`);
  }

  /** Stops the server, and its connections. */
  async halt(): Promise<void> {
    this.#server?.kill();
    await this.#server?.status;
    this.#server = undefined;
    this.proxy.cut();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.halt();
    this.proxy[Symbol.dispose]();
  }
}

function freePort(): number {
  using listener = Deno.listen({ hostname: LOOPBACK, port: 0 });
  return listener.addr.port;
}

function writeFile(path: string, text: string): void {
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, text, { mode: 0o700 });
}
