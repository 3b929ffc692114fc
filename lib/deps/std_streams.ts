export { TextLineStream } from "jsr:@std/streams@1.1.2/text-line-stream";
