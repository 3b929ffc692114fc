/** `relaykit log RUN/STEP`, for a step that has no session. */
import { PlainText } from "../../lib/flows/steps/plain_text.ts";
import { printableLines } from "../../lib/terminal/printable.ts";
import { note, passOn, printJson, write } from "../print.ts";
import { runNamed } from "./open.ts";
import { unlessRefused } from "./refusal.ts";

/** Prints what the step has printed, with its bytes unchanged into a pipe. An agent step is left to the caller. */
export async function printStepOutput(
  dataDir: string,
  name: string,
  { follow, json }: { follow: boolean; json: boolean },
): Promise<number | "agent"> {
  const [id, step] = name.split("/");
  let isAgent = false;
  const code = await unlessRefused(async () => {
    const run = await runNamed(dataDir, id);
    isAgent = (await run.step(step)).type === "agent";
    if (isAgent) return 0;
    const decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
    const plain = new PlainText();
    let shown: number | undefined;
    for await (const { attempt, stream, bytes } of run.output(step, { follow })) {
      const text = decoders[stream].decode(bytes, { stream: true });
      if (!json && shown !== undefined && attempt !== shown) note(`--- attempt ${attempt}`);
      if (json) printJson({ attempt, stream, text });
      else if (stream === "stderr") passOn(text);
      else write(Deno.stdout.isTerminal() ? printableLines(plain.push(text)) : bytes);
      shown = attempt;
    }
    return 0;
  });
  return isAgent ? "agent" : code;
}
