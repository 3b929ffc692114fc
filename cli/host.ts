/** The process that `launchHost` starts. */
import { runHostProcess } from "../lib/host/main.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({ flags: {}, examples: [], run: runHostProcess });
