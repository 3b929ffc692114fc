/** `connection.json`: how to reach the current host. Each host writes its own before it listens. */
import * as z from "../deps/zod.ts";
import { type Format, readStored, writeStored } from "./stored.ts";

const ConnectionFile = z.object({
  socket: z.string(),
  session: z.string(),
  epoch: z.int(),
  key: z.string(),
});
export type ConnectionFile = z.infer<typeof ConnectionFile>;

const FORMAT: Format<ConnectionFile> = {
  what: "connection file",
  version: 1,
  schema: ConnectionFile,
};

export function readConnectionFile(path: string): ConnectionFile | undefined {
  return readStored(path, FORMAT);
}

export function writeConnectionFile(path: string, connection: ConnectionFile): void {
  writeStored(path, FORMAT, connection);
}
