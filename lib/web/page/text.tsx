// deno-lint-ignore-file no-control-regex
/** Small pieces that show text which an agent, a file or a program wrote. */
import Anser from "anser";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { roughly } from "../../duration.ts";

/** Control characters, those with no width, and the marks that reorder the text after them. */
const HIDDEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff]/g;
/** What comes with colours: erasing to the end of the line, and choosing the usual characters. */
const NOT_COLOURS = /\x1b\[\d*K|\x1b\(B/g;
/** About a screen of a phone. */
const FOLDED_LINES = 30, FOLDED_CHARS = 3000;
const CLOCK_MS = 1000;

/** For a field that holds a path, a name or a command, which a phone must not capitalise or correct. */
export const VERBATIM = { autocapitalize: "none", autocorrect: "off", spellcheck: false } as const;

/** `text` with nothing in it that could hide or disguise a part of it. */
export function visible(text: string): string {
  const code = (char: string): string => char.charCodeAt(0).toString(16).padStart(4, "0");
  return text.replaceAll("\r\n", "\n").replace(HIDDEN, (char) => `<U+${code(char).toUpperCase()}>`);
}

interface FoldedProps {
  readonly text: string;
  /** Which end of a long text shows until all of it is asked for. */
  readonly keeps?: "start" | "end";
  draw(text: string): ComponentChildren;
}

/** A text that is kept short if it would fill many screens. All of it then scrolls in a box. */
export function Folded({ text, keeps = "start", draw }: FoldedProps): ComponentChildren {
  const [isOpen, setOpen] = useState(false);
  const lines = text.trimEnd().split("\n");
  if (lines.length <= 2 * FOLDED_LINES && text.length <= 2 * FOLDED_CHARS) return draw(text);
  const part = keeps === "start"
    ? lines.slice(0, FOLDED_LINES).join("\n").slice(0, FOLDED_CHARS)
    : lines.slice(-FOLDED_LINES).join("\n").slice(-FOLDED_CHARS);
  const all = lines.length > FOLDED_LINES ? `all ${lines.length} lines` : "all of it";
  return (
    <div>
      {isOpen
        ? <div class="scrolls" tabIndex={0}>{draw(text)}</div>
        : draw(keeps === "start" ? `${part}…` : `…${part}`)}
      <button type="button" class="plain" onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Show less" : `Show ${all}`}
      </button>
    </div>
  );
}

/** Text with its own line breaks. What a program has printed is shown by its end, in its colours. */
export function Block(
  { value, isOutput }: { value: string; isOutput?: boolean },
): ComponentChildren {
  return (
    <Folded
      text={value}
      keeps={isOutput ? "end" : "start"}
      draw={(text) => <pre>{isOutput ? coloured(text) : visible(text)}</pre>}
    />
  );
}

/** Only the six basic hues are kept, each as a shade that can be read in both schemes. */
function coloured(output: string): ComponentChildren {
  const chunks = Anser.ansiToJson(output.replace(NOT_COLOURS, ""), {
    use_classes: true,
    remove_empty: true,
  });
  return chunks.map(({ content, fg, decorations }, at) => {
    const hue = /(red|green|yellow|blue|magenta|cyan)$/.exec(fg ?? "")?.[1];
    const classes = [hue && `hue-${hue}`, decorations.includes("bold") && "bold"].filter(Boolean);
    return <span key={at} class={classes.join(" ")}>{visible(content)}</span>;
  });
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
