/** A push service on loopback, and a browser's keys. It follows the RFCs, with WebCrypto alone. */
import { assert, assertEquals } from "@std/assert";
import { Buffer } from "node:buffer";

const { subtle } = crypto;
const bytes = (text) => Buffer.from(text, "base64url");
const ECDH = { name: "ECDH", namedCurve: "P-256" }, ECDSA = { ...ECDH, name: "ECDSA" };

/** No name under `.invalid` resolves, so only `post` below leads anywhere. */
export const ORIGIN = "https://push.invalid";

export async function browserKeys() {
  const { publicKey, privateKey } = await subtle.generateKey(ECDH, false, ["deriveBits"]);
  const p256dh = Buffer.from(await subtle.exportKey("raw", publicKey)).toString("base64url");
  const auth = Buffer.from(crypto.getRandomValues(new Uint8Array(16))).toString("base64url");
  return { keys: { p256dh, auth }, privateKey };
}

async function hkdf(secret, salt, info, length) {
  const key = await subtle.importKey("raw", secret, "HKDF", false, ["deriveBits"]);
  const how = { name: "HKDF", hash: "SHA-256", salt, info: Buffer.from(info) };
  return await subtle.deriveBits(how, key, 8 * length);
}

async function decrypt(body, { keys, privateKey }) {
  const [salt, sender, sealed] = [body.slice(0, 16), body.slice(21, 86), body.slice(86)];
  const theirs = await subtle.importKey("raw", sender, ECDH, false, []);
  const shared = await subtle.deriveBits({ ...ECDH, public: theirs }, privateKey, 256);
  const info = Buffer.concat([Buffer.from("WebPush: info\0"), bytes(keys.p256dh), sender]);
  const secret = await hkdf(shared, bytes(keys.auth), info, 32);
  const raw = await hkdf(secret, salt, "Content-Encoding: aes128gcm\0", 16);
  const iv = await hkdf(secret, salt, "Content-Encoding: nonce\0", 12);
  const key = await subtle.importKey("raw", raw, "AES-GCM", false, ["decrypt"]);
  const padded = Buffer.from(await subtle.decrypt({ name: "AES-GCM", iv }, key, sealed));
  return JSON.parse(padded.subarray(0, padded.lastIndexOf(2)).toString());
}

/** Checks the signature, and gives the key that made it. */
async function signerOf(headers) {
  const [, head, claims, signature, k] = /^vapid t=(.+)\.(.+)\.(.+), ?k=(.+)$/
    .exec(headers.get("Authorization"));
  const key = await subtle.importKey("raw", bytes(k), ECDSA, false, ["verify"]);
  const signed = Buffer.from(`${head}.${claims}`);
  assert(await subtle.verify({ ...ECDSA, hash: "SHA-256" }, key, bytes(signature), signed));
  assertEquals(JSON.parse(bytes(claims).toString()).aud, ORIGIN);
  return k;
}

/** `statuses` has, for each device, how its next pushes are answered before they are taken. */
export async function pushService(statuses = {}) {
  const browser = await browserKeys();
  const taken = [], tried = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const device = new URL(request.url).pathname.slice(1);
    const body = await request.bytes();
    assert(body.length <= 4096 && request.headers.has("TTL"));
    const status = statuses[device]?.shift() ?? 201;
    const news = {
      device,
      signer: await signerOf(request.headers),
      ...await decrypt(body, browser),
    };
    tried.push(device);
    if (status === 201) taken.push(news);
    return new Response(null, { status });
  });
  return {
    taken,
    tried,
    subscription: (device) => ({ endpoint: `${ORIGIN}/${device}`, keys: browser.keys }),
    post: (endpoint, init) =>
      fetch(endpoint.replace(ORIGIN, `http://127.0.0.1:${server.addr.port}`), init),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
