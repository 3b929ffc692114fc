/** How the mock model reaches the features of the CLIs in `more_clis.ts`. `lacks` names the cases that do not apply. */
import { FEATURES } from "./features.ts";

const call = (name, input) => ({ name, input });
const COMMON = "goal|hook|wakes|plan of|settings are unchanged";

export const MORE_FEATURES = {
  kilo: { ...FEATURES.opencode, lacks: new RegExp(`${COMMON}|stream that is cut`) },
  pi: {
    shell: (command) => call("bash", { command }),
    write: (path, content) => call("write", { path, content }),
    background: (command) => call("bash", { command: `(${command}) >/dev/null 2>&1 &` }),
    streams: true,
    lacks: new RegExp(`${COMMON}|subagent|question|Compaction`),
  },
  kimi: {
    shell: (command) => call("Bash", { command }),
    write: (path, content) => call("Write", { path, content }),
    goesOnAfterDenial: true,
    lacks: new RegExp(`${COMMON}|is denied`),
  },
};
