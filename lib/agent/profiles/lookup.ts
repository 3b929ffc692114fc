/** Finds profiles: the built-in ones, and the user's files, which add to or override them. */
import type * as z from "../../deps/zod.ts";
import { Failure, messageOf } from "../../failure.ts";
import { JsoncError, parseJsonc } from "../../jsonc.ts";
import { join } from "../../path.ts";
import { configDir, isSafeName } from "../../store/layout.ts";
import { refuseNewer } from "../../store/stored.ts";
import type { AgentSpec } from "../../protocol/agent_spec.ts";
import { BUILT_IN_PROFILES } from "../clis/catalogue.ts";
import { patternProfile } from "./pattern_profile.ts";
import { Profile, PROFILE_VERSION, promptPattern } from "./profile.ts";

const EXTENSIONS = [".jsonc", ".json"];
const MAX_FILE_BYTES = 64 << 10;

type Fields = Record<string, unknown>;

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Where the user's profiles are, if there is a home. */
export function profileDir(): string | undefined {
  const config = configDir();
  return config && join(config, "profiles");
}

function userFiles(dir: string | undefined): Map<string, string[]> {
  const files = new Map<string, string[]>();
  try {
    for (const { name: file } of dir ? Deno.readDirSync(dir) : []) {
      const extension = EXTENSIONS.find((ending) => file.endsWith(ending));
      const name = extension && file.slice(0, -extension.length);
      if (name && isSafeName(name)) files.set(name, [...files.get(name) ?? [], join(dir!, file)]);
    }
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return files;
    throw new Failure(`cannot list the profiles in ${dir}: ${messageOf(error)}`);
  }
  return files;
}

/** The names of all profiles, built-in ones first. */
export function profileNames(dir: string | undefined = profileDir()): string[] {
  return [...new Set([...BUILT_IN_PROFILES.keys(), ...[...userFiles(dir).keys()].sort()])];
}

function readFields(file: string): Fields {
  let fields: unknown;
  try {
    const { isFile, size } = Deno.statSync(file);
    if (!isFile || size > MAX_FILE_BYTES) throw new Error("it is not a file of up to 64 KiB");
    const text = new TextDecoder("utf-8", { fatal: true }).decode(Deno.readFileSync(file));
    fields = parseJsonc(text);
  } catch (error) {
    if (error instanceof JsoncError) {
      const { line, column, fault } = error;
      throw new Failure(`${file}:${line}:${column}: not valid JSONC: ${fault}`, "usage");
    }
    const cause = error instanceof TypeError ? "it is not UTF-8; save it so" : messageOf(error);
    throw new Failure(`cannot read the profile ${file}: ${cause}`, "usage");
  }
  if (!isFields(fields)) throw new Failure(`${file}: a profile is one JSON object`, "usage");
  if (typeof fields.version === "number") {
    refuseNewer(`profile ${file}`, fields.version, PROFILE_VERSION);
  }
  return fields;
}

/** `changes` laid over `base`. Objects merge, and `null` takes away a field that `base` has. */
function overlay(base: Fields, changes: Fields): Fields {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(changes)) {
    const old = merged.get(key);
    if (value === null && key !== "commands") merged.delete(key);
    else merged.set(key, isFields(old) && isFields(value) ? overlay(old, value) : value);
  }
  return Object.fromEntries(merged);
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const field = issue.path.join(".");
  switch (issue.code) {
    case "unrecognized_keys":
      return `unknown field "${[...issue.path, issue.keys[0]].join(".")}"`;
    case "invalid_type":
      return `"${field}" must be given, as ${issue.expected.replace("record", "object")}`;
    case "invalid_value":
      return `"${field}" must be one of ${issue.values.join(", ")}`;
    default:
      return `"${field}" ${issue.message.replace("Invalid input", "is out of range")}`;
  }
}

/** The fields of a built-in profile, which may itself extend another. */
function builtInFields(text: string): Fields {
  const { extends: parent, ...own } = parseJsonc(text) as Fields;
  return parent === undefined
    ? own
    : overlay(builtInFields(BUILT_IN_PROFILES.get(parent as string)!), own);
}

/** The profile called `name`, if there is one. A faulty file is a `Failure`. */
export function findProfile(
  name: string,
  dir: string | undefined = profileDir(),
): Profile | undefined {
  const [file, twin] = userFiles(dir).get(name) ?? [];
  if (twin) throw new Failure(`both ${file} and ${twin} exist; remove one`, "usage");
  if (!file && !BUILT_IN_PROFILES.has(name)) return undefined;
  const { extends: parent = name, ...own } = file ? readFields(file) : {} as Fields;
  const base = BUILT_IN_PROFILES.get(parent as string);
  if (!base && parent !== name) {
    const names = [...BUILT_IN_PROFILES.keys()].join(", ");
    throw new Failure(`${file}: "extends" must be one of ${names}`, "usage");
  }
  const parsed = Profile.safeParse(overlay(base ? builtInFields(base) : {}, own));
  if (parsed.success) return { ...parsed.data, name, file };
  throw new Failure(`${file}: ${parsed.error.issues.map(describeIssue).join("; ")}`, "usage");
}

/**
 * The profile that `spec` asks for. Without a name it is made from the prompt pattern, and its
 * command is empty.
 */
export function profileFor(spec: AgentSpec): Profile {
  if (spec.profile === undefined) return patternProfile(spec);
  const prompt = spec.promptPattern === undefined ? undefined : promptPattern(spec.promptPattern);
  const profile = findProfile(spec.profile);
  if (!profile) {
    const known = profileNames().join(", ");
    throw new Failure(`no agent profile "${spec.profile}"; there are ${known}`, "usage");
  }
  return prompt ? { ...profile, screen: { ...profile.screen, input: undefined, prompt } } : profile;
}
