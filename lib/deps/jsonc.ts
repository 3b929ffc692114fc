// The CLIs' own settings are read with this parser and not with `@std/jsonc`, since it gives what it
// can of a faulty file. The fault is for that CLI to report. A flow file needs the place of each.
export { parse, printParseErrorCode, visit } from "npm:jsonc-parser@3.3.1";
