/** A program to package in relaykit's place. It prints what a hosted child would inherit. */
import "../../../scripts/build/prelude.ts";
import { selfCommand } from "../../../lib/session/self.ts";

const { args, pid } = Deno;
const addon = import.meta.resolve("node-pty/prebuilds/");
console.log(JSON.stringify({ args, pid, env: Deno.env.toObject(), self: selfCommand(), addon }));
