/** The files that make up the page. A build holds them; from source they are bundled at each start. */
import { fileURLToPath } from "node:url";
import { decode } from "../bytes.ts";
import { Failure } from "../failure.ts";

/** Each file by the path at which it is served. */
export type PageFiles = Readonly<Record<string, { readonly type: string; readonly text: string }>>;

/** Where a build keeps them, beside its code. */
export const BUILT_PAGE = "web_page.json";

export async function loadPage(): Promise<PageFiles> {
  if (import.meta.url.endsWith(".ts")) return await bundlePage();
  return JSON.parse(await Deno.readTextFile(new URL(BUILT_PAGE, import.meta.url)));
}

export async function bundlePage(): Promise<PageFiles> {
  const script = await bundle(source("main.tsx"));
  const read = (url: string | URL): string => Deno.readTextFileSync(new URL(url));
  const styles = [
    import.meta.resolve("@xterm/xterm/css/xterm.css"),
    ...["base", "fleet", "session", "run", "recap", "review"].map((name) =>
      source(`styles/${name}.css`)
    ),
  ];
  return {
    "/": { type: "text/html; charset=utf-8", text: read(source("index.html")) },
    "/page.js": { type: "text/javascript; charset=utf-8", text: script },
    "/worker.js": { type: "text/javascript; charset=utf-8", text: read(source("worker.js")) },
    "/page.css": { type: "text/css; charset=utf-8", text: styles.map(read).join("\n") },
    "/manifest.json": { type: "application/manifest+json", text: read(source("manifest.json")) },
    "/icon.svg": { type: "image/svg+xml", text: read(source("icon.svg")) },
  };
}

function source(name: string): URL {
  return new URL(`page/${name}`, import.meta.url);
}

async function bundle(entry: URL): Promise<string> {
  const config = fileURLToPath(new URL("../../deno.json", import.meta.url));
  const flags = ["--quiet", "--minify", "--platform=browser", `--config=${config}`];
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["bundle", ...flags, fileURLToPath(entry)],
    env: { NO_COLOR: "1" },
  }).output();
  if (!success) throw new Failure(`cannot bundle the page: ${decode(stderr).trim()}`);
  return decode(stdout);
}
