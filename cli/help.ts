import { type Command, flagsOf } from "./command.ts";
import { COMMANDS } from "./commands.ts";
import { table } from "./print.ts";

/** Lists the commands whose names start with `prefix`. */
export function overview(prefix = ""): string {
  const rows = Object.entries(COMMANDS)
    .filter(([name, { summary }]) => summary && name.startsWith(prefix))
    .map(([name, { summary }]) => [`  ${name}`, summary!]);
  return [
    "relaykit runs a terminal agent and lets people, flows and editors share it.",
    "Usage: relaykit COMMAND [OPTIONS]",
    `Commands:\n${table(rows)}`,
    "Examples:\n  relaykit new work --worktree\n  relaykit top",
    "Every command has --help. --version prints the version.",
  ].join("\n\n");
}

/** The help of one command. */
export function commandHelp(name: string, command: Command): string {
  const words = [name, "[OPTIONS]", ...command.operands ?? []];
  if (command.rest) words.push(`[-- ${command.rest}]`);
  const options = Object.entries(flagsOf(command)).map((
    [flag, { short, value, choices, help }],
  ) => [
    `  --${flag}${short ? `, -${short}` : ""} ${choices?.join("|") ?? value ?? ""}`,
    help,
  ]);
  return [
    COMMANDS[name].summary,
    `Usage: relaykit ${words.join(" ")}`,
    command.details,
    `Options:\n${table(options)}`,
    `Examples:\n${command.examples.map((example) => `  ${example}`).join("\n")}`,
  ].filter(Boolean).join("\n\n");
}
