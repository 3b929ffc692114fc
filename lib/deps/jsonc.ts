export { parse, type ParseError, printParseErrorCode } from "npm:jsonc-parser@3.3.1";
