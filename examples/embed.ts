/** Hosts a shell in this process, types a command into it, and prints its screen. */
import { hostSession, readScreen, sendMessage } from "../mod.ts";

await using session = await hostSession({ name: "embedded", command: ["sh"], env: { PS1: "$ " } });
console.log(`While this runs, 'relaykit attach embedded' shows ${session.socket}`);

await sendMessage("embedded", "echo $((6 * 7)); exit");
const { code } = await session.ended;
console.log((await readScreen("embedded")).join("\n"));
console.log(`The shell exited with status ${code}.`);
