/** Colours the code of a patch. It gives tokens, so that nothing of a file is ever taken for HTML. */
import bash from "highlight.js/lib/languages/bash";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import swift from "highlight.js/lib/languages/swift";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import type { NumberedLine } from "./patch_files.ts";

/** A grammar's patterns may take long on generated code, which is known by its long lines. */
const MAX_LINE_LENGTH = 500;

export interface Token {
  readonly text: string;
  /** A class of highlight.js, such as `hljs-string`. */
  readonly style?: string;
}

type Highlighter = ReturnType<typeof createLowlight>;
type Node = ReturnType<Highlighter["highlight"]>["children"][number];

let highlighter: Highlighter | undefined;

function makeHighlighter(): Highlighter {
  const made = createLowlight({
    ...{ bash, cpp, csharp, css, go, ini, java, json, kotlin },
    ...{ php, python, ruby, rust, sql, swift, typescript, xml, yaml },
  });
  made.registerAlias({
    typescript: ["js", "jsx", "mjs", "cjs"],
    cpp: "c",
    css: "scss",
    xml: "vue",
  });
  return made;
}

/** The tokens of each line of code, without its sign. It has none in a language that is not known. */
export function highlight(
  path: string,
  lines: readonly NumberedLine[],
): Map<NumberedLine, Token[]> {
  const tokens = new Map<NumberedLine, Token[]>();
  const language = /\.(\w+)$/.exec(path)?.[1].toLowerCase() ?? "";
  highlighter ??= makeHighlighter();
  if (!highlighter.registered(language)) return tokens;
  const hunks: NumberedLine[][] = [];
  for (const line of lines) {
    if (line.kind === "hunk") hunks.push([]);
    else if (line.number !== undefined && line.text.length <= MAX_LINE_LENGTH) {
      hunks.at(-1)!.push(line);
    }
  }
  // Each side is read as a whole, since a comment or a string may go on for several lines.
  for (const hunk of hunks) {
    for (const other of ["added", "removed"]) {
      const side = hunk.filter(({ kind }) => kind !== other);
      const rows: Token[][] = [[]];
      const code = side.map(({ text }) => text.slice(1)).join("\n");
      for (const node of highlighter.highlight(language, code).children) gather(node, rows);
      side.forEach((line, at) => tokens.set(line, rows[at]));
    }
  }
  return tokens;
}

function gather(node: Node, rows: Token[][], style?: string): void {
  if (node.type === "element") {
    const [own] = node.properties.className as string[];
    for (const child of node.children) gather(child, rows, own);
  } else if (node.type === "text") {
    const [first, ...rest] = node.value.split("\n");
    rows.at(-1)!.push({ text: first, style });
    for (const text of rest) rows.push([{ text, style }]);
  }
}
