// @ts-types="npm:@xterm/headless@6.0.0"
export { Terminal } from "@xterm/headless";
export { UnicodeGraphemesAddon } from "npm:@xterm/addon-unicode-graphemes@0.4.0";
