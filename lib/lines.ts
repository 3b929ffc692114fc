export { TextLineStream as LineStream } from "./deps/std_streams.ts";
