import { realpathSync } from "node:fs";

/** Whether two paths lead to one directory. CLIs name theirs with links resolved. */
export function isSameDirectory(one: string, other: string): boolean {
  try {
    return one === other || realpathSync(one) === realpathSync(other);
  } catch {
    return false; // One of them is gone.
  }
}
