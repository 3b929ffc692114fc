import { join } from "node:path";

/** A temporary directory that is removed at the end of its `using` block. */
export function scratch() {
  const dir = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "relaykit flows é" }));
  return {
    dir,
    write(name, content) {
      const path = join(dir, name);
      Deno.writeFileSync(
        path,
        typeof content === "string" ? new TextEncoder().encode(content) : content,
      );
      return path;
    },
    [Symbol.dispose]: () => Deno.removeSync(dir, { recursive: true }),
  };
}

/** Every file under `dir`, with its content. */
export function snapshot(dir) {
  return Object.fromEntries([...Deno.readDirSync(dir)].map(({ name, isDirectory, isFile }) => {
    const path = join(dir, name);
    return [name, isDirectory ? snapshot(path) : isFile && Deno.readFileSync(path).toBase64()];
  }));
}
