/** The process that a detached run gets. */
import { runRunnerProcess } from "../../lib/flows/runner/detached.ts";
import { defineCommand } from "../command.ts";

export default defineCommand({ operands: ["RUN"], flags: {}, examples: [], run: runRunnerProcess });
