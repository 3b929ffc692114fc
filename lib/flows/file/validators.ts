/** Ajv is CommonJS, and a bundle loses the named exports of one that is imported dynamically. */
export { Ajv } from "ajv";
export { Ajv2020 } from "ajv/dist/2020.js";
