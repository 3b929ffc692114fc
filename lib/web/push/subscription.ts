/** What a browser gives so that it can be pushed to, and which push services may be used. */
import { BlockList, isIP } from "node:net";
import * as z from "zod";

const LOCAL = new BlockList();
for (
  const [address, bits] of [
    ["0.0.0.0", 8],
    ["10.0.0.0", 8],
    ["100.64.0.0", 10],
    ["127.0.0.0", 8],
    ["169.254.0.0", 16],
    ["172.16.0.0", 12],
    ["192.168.0.0", 16],
    ["224.0.0.0", 3],
  ] as const
) LOCAL.addSubnet(address, bits);
const PUBLIC_IPV6 = new BlockList();
PUBLIC_IPV6.addSubnet("2000::", 3, "ipv6");

export function isPublicAddress(address: string): boolean {
  return isIP(address) === 4 ? !LOCAL.check(address) : PUBLIC_IPV6.check(address, "ipv6");
}

/** A push service has a public name. An address in its place, or a local name, is no such thing. */
function isPushService(endpoint: string): boolean {
  const url = URL.parse(endpoint);
  const name = url?.hostname.replace(/\.+$/, "") ?? "";
  return url?.protocol === "https:" && url.username + url.password === "" && name.includes(".") &&
    !isIP(name) && !/\.(localhost|local|internal|lan|home\.arpa)$/.test(name);
}

export const Endpoint = z.string().max(4000)
  .refine(isPushService, "is not an https address of a public push service");

/** As `PushSubscription.toJSON()` gives it. */
export const Subscription = z.object({
  endpoint: Endpoint,
  keys: z.object({
    p256dh: z.string().regex(/^B[\w-]{86}=?$/, "is not a P-256 key in base64url"),
    auth: z.string().regex(/^[\w-]{22}(==)?$/, "is not 16 bytes in base64url"),
  }),
});
export type Subscription = z.infer<typeof Subscription>;
