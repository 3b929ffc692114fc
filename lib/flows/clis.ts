/** What a step's `cli` names: a profile, or any other program. */
import { dirname, resolve } from "node:path";
import type { CliChoice } from "./spec.ts";

export function isProfile(_cli: string | undefined): boolean {
  return false;
}
export function attentionNeeded(_dir: string): string | undefined {
  return undefined;
}
export function headlessCommand(_: CliChoice): string[] {
  return [];
}

/** A program's name as it is, or its path taken from the flow file's directory. */
export function programPath(cli: string, flowFile: string): string {
  return cli.includes("/") ? resolve(dirname(flowFile), cli) : cli;
}
export function programOf(cli: string, flowFile: string): string {
  return programPath(cli, flowFile);
}
export function whyNotHeadless(_cli: string): string | undefined {
  return "an llm step needs a profile";
}
