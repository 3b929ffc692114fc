/** A user who is not root, has no account on this machine, and has never run relaykit. */
import { execFileSync } from "node:child_process";

const ID = "61234";

/** Put before a command, this runs it as that user. */
export const AS_NEWCOMER = ["setpriv", "--reuid", ID, "--regid", ID, "--clear-groups"];

export function giveToNewcomer(directory: string): void {
  execFileSync("chown", ["-hR", `${ID}:${ID}`, directory]);
}
