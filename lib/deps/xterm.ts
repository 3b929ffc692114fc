// deno-lint-ignore-file no-import-prefix
// The package's `module` field is wrong, so its code is imported by path, and its types by name.
import type { Terminal as TypedTerminal } from "npm:@xterm/headless@6.0.0";
import * as headless from "npm:@xterm/headless@6.0.0/lib-headless/xterm-headless.mjs";

export type * from "npm:@xterm/headless@6.0.0";
export type Terminal = TypedTerminal;
export const Terminal: typeof TypedTerminal = headless.Terminal;
export { UnicodeGraphemesAddon } from "npm:@xterm/addon-unicode-graphemes@0.4.0";
