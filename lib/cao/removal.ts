/** Deletes a session from a CAO server, whose 200 does not show that anything was deleted. */
import { Failure, messageOf } from "../failure.ts";
import { pause } from "../wait.ts";
import { type CaoApi, CaoRefusal } from "./api.ts";

/** The server answers 409 while an agent's processes are still leaving. */
const TRIES = 10, RETRY_MS = 400;

/** Resolves once the server no longer has the session `name`. */
export async function deleteConfirmed(server: CaoApi, name: string): Promise<void> {
  let cause = "it is still listed after it was deleted";
  for (let tries = 0; tries < TRIES; tries++) {
    if (tries > 0) await pause(RETRY_MS);
    try {
      await server.deleteSession(name).catch((error) => {
        if (!(error instanceof CaoRefusal && error.status === 404)) throw error;
      });
      if (!await server.hasSession(name)) return;
    } catch (error) {
      cause = messageOf(error);
      if (!(error instanceof CaoRefusal && error.status === 409)) break;
    }
  }
  throw new Failure(
    `${name} may still be running: ${cause}. 'cao shutdown --session ${name}' ends it`,
  );
}
