/** Makes the one text that is typed into an agent out of a prompt's blocks. */
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { fileURLToPath } from "node:url";
import { faultOfPrompt } from "../agent/keys/prompt_text.ts";
import type { PromptOptions } from "../client/session.ts";
import { rpcError } from "./errors.ts";

/** `text` as a Markdown code block that nothing in it can close. */
export function fenced(text: string): string {
  const longest = text.matchAll(/`+/g).reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** A local file as its path, which an agent's tools can open; anything else as its URI. */
function reference(uri: string): string {
  try {
    const url = new URL(uri);
    return fileURLToPath(url) + url.search + url.hash;
  } catch {
    return uri;
  }
}

/** What a block puts in the sentence, and what it adds below the prompt. */
function partsOf(block: ContentBlock): { inline: string; below?: string } {
  if (block.type === "text") return { inline: block.text };
  if (block.type === "resource_link") return { inline: reference(block.uri) };
  if (block.type === "resource" && "text" in block.resource) {
    const inline = reference(block.resource.uri);
    return { inline, below: `${inline}:\n${fenced(block.resource.text)}` };
  }
  const kind = block.type === "resource" ? "binary" : block.type;
  throw rpcError("params", `${kind} content cannot be typed into a terminal; link to its file`);
}

/** What is sent to an agent. */
export interface Prompt extends Pick<PromptOptions, "images"> {
  readonly text: string;
}

/** Images are set apart if the agent `takesImages`, and are refused with the other blocks if not. */
export function promptOf(blocks: readonly ContentBlock[], takesImages: boolean): Prompt {
  const images = takesImages ? blocks.filter((block) => block.type === "image") : [];
  const words = blocks.filter((block) => !takesImages || block.type !== "image");
  const hasWords = words.some((block) => block.type !== "text" || block.text.trim() !== "");
  return {
    text: images.length > 0 && !hasWords ? "" : promptText(words),
    images: images.map(({ mimeType, data }) => ({ mimeType, data })),
  };
}

export function promptText(blocks: readonly ContentBlock[]): string {
  const parts = blocks.map(partsOf);
  // Editors cut a sentence into blocks at each mention of a file, with the spaces in the texts.
  const sentence = parts.map(({ inline }, at) => {
    if (at === 0 || /\s/.test(parts[at - 1].inline.slice(-1) + inline.slice(0, 1))) return inline;
    return (blocks[at - 1].type === "text" && blocks[at].type === "text" ? "\n" : " ") + inline;
  }).join("");
  const text = [sentence, ...parts.flatMap(({ below }) => below ?? [])].join("\n\n");
  const fault = faultOfPrompt(text);
  if (fault) throw rpcError("params", fault);
  return text;
}
