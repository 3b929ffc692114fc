/** Tells the variables that may be written to disk from those that may not. */

const SECRET_WORD = "key|token|secret|passw|passphrase|credential|auth|cookie|header|private|dsn";
const SECRET_NAME = new RegExp(`${SECRET_WORD}|(^|_)(pass|pwd|pat|pin)($|_)`, "i");
/** A setting that holds one, as in a JSON text or a list of options. */
const SECRET_FIELD = new RegExp(`(${SECRET_WORD})\\w*["']?\\s*[:=]`, "i");
/** A URL with a user, a query or a fragment. */
const SECRET_URL = /:\/\/[^\s/]*@|:\/\/\S*[?#]/;
/** What tokens look like: a long run of letters with digits among them. */
const TOKEN = /(?=[\w+-]{0,200}\d)(?=[\w+-]{0,200}[a-z])[\w+-]{20}/i;
const ABSOLUTE_PATHS = /^(\/[^:\n]*)(:\/[^:\n]*)*$/;

function exists(path: string): boolean {
  try {
    return !!Deno.statSync(path);
  } catch {
    return false;
  }
}

/** Whether the variable may hold a secret, by its name or by the look of its value. */
export function mayBeSecret(name: string, value: string): boolean {
  if (value === "") return false;
  if (SECRET_NAME.test(name)) return !(value.startsWith("/") && exists(value));
  if (SECRET_URL.test(value) || SECRET_FIELD.test(value)) return true;
  const namesPlace = ABSOLUTE_PATHS.test(value) || /(HOME|DIR|PATH)$/.test(name);
  return !namesPlace && TOKEN.test(value);
}

/** Sixteen bits that show that a secret has changed, and are too few to give it away. */
export function checksumOf(secret: string): number {
  return [...secret].reduce((sum, sign) => (sum * 257 + sign.codePointAt(0)!) % 65_521, 1);
}
