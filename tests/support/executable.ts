import { execFileSync } from "node:child_process";

/**
 * Writes a program through another process. Tests run side by side in this one, and a child that any
 * of them forks holds its open files for a moment. Until then, a program would be "Text file busy".
 */
export function writeExecutable(path, content) {
  execFileSync("sh", ["-c", 'cat >"$0" && chmod 755 "$0"', path], { input: content });
}
