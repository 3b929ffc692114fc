export { default } from "npm:path-browserify@1.0.1";
