// Ajv is CommonJS, and a bundle loses the named exports of one that is imported dynamically.
export { Ajv, type ErrorObject, type ValidateFunction } from "npm:ajv@8.20.0";
export { Ajv2020 } from "npm:ajv@8.20.0/dist/2020.js";
