export { parse } from "jsr:@std/jsonc@1.0.2";
