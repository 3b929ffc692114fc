import { commandLine, type Whereabouts } from "../lib/client/command_line.ts";
import {
  answerRequest,
  type OpenRequest,
  openRequest,
  openRequests,
} from "../lib/client/requests.ts";
import { roughly } from "../lib/duration.ts";
import { Failure } from "../lib/failure.ts";
import { printable, printableLines } from "../lib/terminal/printable.ts";
import { caveatsOf, describeOption, requestText } from "../lib/turns/request_text.ts";
import { ALLOWANCE_FLAGS, allowanceFrom } from "./agent_flags.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, print, printJson } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

export default defineCommand({
  operands: ["[SESSION]", "[OPTION]"],
  details:
    "Without OPTION, shows what is asked, in full. OPTION is a number, a label, allow (this\n" +
    "once) or deny. The first answer wins; a later one types nothing, and exits 1. A rule or a\n" +
    "budget is added to the session, and takes effect at once.",
  flags: {
    request: { value: "ID", help: "Answer only if this is still the open request" },
    text: {
      value: "TEXT",
      help: "An answer in words, the reason for a refusal, or a human step's note",
    },
    ...ALLOWANCE_FLAGS,
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: [
    "relaykit answer",
    "relaykit answer work allow",
    "relaykit answer work deny --text 'Use yarn'",
    "relaykit answer demo/approve yes",
  ],
  async run(invocation): Promise<number> {
    const { operands: [name, option], flags } = invocation;
    if (option === undefined && flags.text !== undefined) {
      throw new Failure("--text needs an OPTION", "usage");
    }
    const where = whereabouts(invocation);
    await using sessions = await sessionsFor(invocation);
    const allowance = allowanceFrom(flags);
    if (allowance) {
      if (name === undefined || option !== undefined) {
        throw new Failure("a rule or a budget takes a SESSION, and no OPTION", "usage");
      }
      await (await sessions.open(name)).allow(allowance);
      if (flags.json) printJson({ name, ...allowance });
      else note(`${name} may now do that unasked`);
      return 0;
    }
    const own = name === undefined ? undefined : await openRequest(sessions, name);
    if (option === undefined) {
      const requests = name === undefined ? await openRequests(sessions) : own ? [own] : [];
      if (flags.json) printJson(requests);
      else if (requests.length === 0) note("nothing waits for an answer");
      else print(requests.map((request) => show(request, where)).join("\n\n"));
      return 0;
    }

    if (!own) throw new Failure(`"${name}" has no open request; 'relaykit answer' lists them`);
    if (flags.request !== undefined && flags.request !== own.request) {
      throw new Failure(`"${name}" now asks something else; read it with 'relaykit answer'`);
    }
    const { choice, waitsForResume } = await answerRequest(sessions, own, option, flags.text);
    if (flags.json) printJson({ name, request: own.request, choice });
    else print(printable(`${name}: ${choice}`));
    if (waitsForResume) {
      const resume = commandLine({ dataDir: where.dataDir }, "flows", "resume", name.split("/")[0]);
      note(`the answer is kept until the run goes on: ${resume}`);
    }
    return 0;
  },
});

function show(request: OpenRequest, where: Whereabouts): string {
  const { name, options, askedAt } = request;
  const how = commandLine(where, "answer", name, "OPTION", "--request", request.request);
  return [
    `${name} asks:`,
    // The bar keeps the agent's text from passing for an option, or for another request.
    ...printableLines(requestText(request)).split("\n").map((line) => `  | ${line}`),
    ...options.map((option) => `  ${printable(describeOption(option))}`),
    ...caveatsOf(request).map((caveat) => `  ${caveat}`),
    printable(`  Waiting for ${roughly(Date.now() - askedAt)}. ${how}`),
  ].join("\n");
}
