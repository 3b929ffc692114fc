/** A program to package in relaykit's place. It prints what a hosted child would inherit. */
import "../../../scripts/build/prelude.ts";
import { selfCommand } from "../../../lib/self.ts";

let disposed = false;
const open = () => ({ ready: true, [Symbol.dispose]: () => disposed = true });
function readOnce() {
  using resource = open();
  return resource.ready;
}
readOnce();

const { args, pid } = Deno;
const addon = import.meta.resolve("node-pty/prebuilds/");
console.log(
  JSON.stringify({ args, pid, env: Deno.env.toObject(), self: selfCommand(), addon, disposed }),
);
