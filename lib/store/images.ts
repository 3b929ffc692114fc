/** A prompt's images. They are files in the session's directory, and its last lines name them. */
import { Failure } from "../failure.ts";
import { join } from "../path.ts";
import { makePrivateDir } from "./layout.ts";

const EXTENSIONS: Readonly<Record<string, string>> = {
  "image/png": "png",
  "image/jpeg": "jpg",
  "image/gif": "gif",
  "image/webp": "webp",
};
const MAX_IMAGES = 10;
/** Of base64, for all of a prompt's images together. */
const MAX_IMAGE_DATA = 24 << 20;
const FILE_NAME = /^[0-9a-f]{16}\.\w+$/;

/** Saves `images` in the session directory `dir`, and gives `text` with their paths after it. */
export async function withImages(
  dir: string,
  text: string,
  images: readonly { readonly mimeType: string; readonly data: string }[],
): Promise<string> {
  const size = images.reduce((sum, { data }) => sum + data.length, 0);
  if (images.length > MAX_IMAGES || size > MAX_IMAGE_DATA) {
    throw new Failure(`a prompt may have ${MAX_IMAGES} images, of 18 MiB together`, "usage");
  }
  const lines = [text];
  for (const { mimeType, data } of images) {
    if (!Object.hasOwn(EXTENSIONS, mimeType)) {
      throw new Failure(`an image must be PNG, JPEG, GIF or WebP, not ${mimeType}`, "usage");
    }
    const bytes = Uint8Array.fromBase64(data);
    // Named by its content, so that a prompt that is sent again has the same text.
    const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex();
    const path = join(dir, "images", `${hash.slice(0, 16)}.${EXTENSIONS[mimeType]}`);
    makePrivateDir(join(dir, "images"));
    await Deno.writeFile(path, bytes, { mode: 0o600 });
    lines.push(path);
  }
  return lines.join("\n");
}

/** The opposite of {@linkcode withImages}. Any other path in a prompt stays text. */
export function splitImages(dir: string, prompt: string): { text: string; images: string[] } {
  const folder = `${join(dir, "images")}/`;
  const isImage = (line: string): boolean =>
    line.startsWith(folder) && FILE_NAME.test(line.slice(folder.length));
  const lines = prompt.split("\n");
  const first = lines.findLastIndex((line) => !isImage(line)) + 1;
  return { text: lines.slice(0, first).join("\n"), images: lines.slice(first) };
}
