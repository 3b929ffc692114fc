// deno-lint-ignore-file no-control-regex
/** Small pieces that show text which an agent, a file or a program wrote. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { roughly } from "../../duration.ts";

/** Control characters, those with no width, and the marks that reorder the text after them. */
const HIDDEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff]/g;
const CLOCK_MS = 1000;

/** `text` with nothing in it that could hide or disguise a part of it. */
export function visible(text: string): string {
  const code = (char: string): string => char.charCodeAt(0).toString(16).padStart(4, "0");
  return text.replaceAll("\r\n", "\n").replace(HIDDEN, (char) => `<U+${code(char).toUpperCase()}>`);
}

/** All of a value, wrapped and never cut. */
export function Block({ value }: { value: unknown }): ComponentChildren {
  return <pre>{visible(typeof value === "string" ? value : JSON.stringify(value, null, 2))}</pre>;
}

export function ErrorNote({ error }: { error?: string }): ComponentChildren {
  return error && <p class="error" role="alert">{visible(error)}</p>;
}

export type Tone = "attention" | "busy" | "good" | "bad" | "quiet";

export function Badge(props: { tone: Tone; children: ComponentChildren }): ComponentChildren {
  return <span class={`badge ${props.tone}`}>{props.children}</span>;
}

/** The time since `since`, kept current. */
export function Age({ since }: { since: number }): ComponentChildren {
  const read = (): string => roughly(Math.max(0, Date.now() - since));
  const [, setAge] = useState(read);
  useEffect(() => {
    const clock = setInterval(() => setAge(read()), CLOCK_MS);
    return () => clearInterval(clock);
  }, [since]);
  return <time title={new Date(since).toLocaleString()}>{read()}</time>;
}
