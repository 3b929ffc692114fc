/** Small programs for tests to host. */

/** A Python program whose terminal is raw. It has `out(text)`, `read()` and `log(bytes)`. */
export function rawPython(body) {
  const prelude = `
import hashlib, os, signal, sys, time, tty
tty.setraw(0)
def out(text):
    sys.stdout.buffer.write(text.encode() if isinstance(text, str) else text)
    sys.stdout.buffer.flush()
def read():
    return os.read(0, 65536) or sys.exit()
def log(data):
    with open("input.log", "ab") as file: file.write(data)
`;
  return ["python3", "-SEc", prelude + body];
}

/** Prints `first`, then writes every byte that it is given to `input.log`. */
export function keyLogger(first = "ready") {
  return rawPython(`out(${JSON.stringify(first)})\nwhile True: log(read())`);
}

/** Appends each line that it is given to `lines.log`, and exits at `exit N`. */
export const LINE_LOGGER = `echo ready
while IFS= read -r line; do
  case $line in exit*) exit \${line#exit};; esac
  printf '%s\\n' "$line" >> lines.log
  printf 'got %s\\n' "$line"
done`;

/** A shell command that waits until the test has made `file`. */
export const awaitFile = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;
