/** The secret that every call of the API must carry. */
import { Failure, messageOf } from "../failure.ts";

/** These characters can stand in a URL's fragment, a header and a WebSocket's subprotocol. */
const TOKEN = /^[\w-]{32,256}$/;
const MAX_FILE_BYTES = 1024;

export function newToken(): string {
  return crypto.getRandomValues(new Uint8Array(32)).toHex();
}

/** The token in the file `path`, which is first made if there is none. */
export function tokenFromFile(path: string): string {
  try {
    Deno.writeTextFileSync(path, `${newToken()}\n`, { createNew: true, mode: 0o600 });
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) {
      throw new Failure(`cannot make the token file: ${messageOf(error)}`);
    }
  }
  const { isFile, size, mode, uid } = Deno.statSync(path);
  const token = isFile && size <= MAX_FILE_BYTES ? Deno.readTextFileSync(path).trim() : "";
  if (!TOKEN.test(token)) {
    throw new Failure(
      `${path} holds no token of 32 to 256 letters, digits, '_' and '-'; name a new file to get one`,
    );
  }
  if (uid !== Deno.uid() || (mode! & 0o077) !== 0) {
    throw new Failure(`${path} is open to other users; it must be yours, with mode 600`);
  }
  return token;
}
