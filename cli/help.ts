import { type Command, flagsOf } from "./command.ts";
import { COMMANDS, JOBS } from "./commands.ts";
import { table } from "./print.ts";

/** Lists the commands whose names start with `prefix`, by job. */
export function overview(prefix = ""): string {
  const width = Math.max(
    ...Object.keys(COMMANDS).filter((name) => COMMANDS[name].summary).map(({ length }) => length),
  );
  const sections = Object.entries(JOBS).flatMap(([job, commands]) => {
    const rows = Object.entries(commands)
      .filter(([name, { summary }]) => summary && name.startsWith(prefix))
      .map(([name, { summary }]) => `  ${name.padEnd(width)}  ${summary}`);
    return rows.length > 0 ? [[`${job}:`, ...rows].join("\n")] : [];
  });
  return [
    "relaykit runs a terminal agent and lets people, flows and editors share it.",
    "Usage: relaykit COMMAND [OPTIONS]",
    ...sections,
    "Examples:\n  relaykit new work --worktree\n  relaykit top\n  relaykit land work --check 'npm test'",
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
