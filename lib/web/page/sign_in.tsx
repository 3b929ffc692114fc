/** What the page shows while it has no token that the server takes. */
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { offerToken, refusals, tokenIn } from "./token.tsx";

export function SignIn(): ComponentChildren {
  useEffect(() => void (document.title = "relaykit"), []);
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const token = tokenIn(`${new FormData(event.target as HTMLFormElement).get("token")}`);
    if (token) offerToken(token);
  }
  return (
    <main class="narrow">
      <h1>relaykit needs its token</h1>
      {refusals > 0 && (
        <p key={refusals} class="error" role="alert">
          The server refused{" "}
          {refusals === 1 ? "this page’s token" : `that token too (try ${refusals})`}. It makes a
          new one at each start, unless it has <code>--token-file</code>.
        </p>
      )}
      <p>
        Open the whole address that <code>relaykit web</code> printed, or paste it here.
      </p>
      <form class="fields" onSubmit={submit}>
        <label>
          Address or token
          <input
            name="token"
            type="password"
            required
            pattern="\s*(.*#token=)?[\w\-]+\s*"
            autocomplete="off"
          />
        </label>
        <button type="submit" class="primary">Connect</button>
      </form>
    </main>
  );
}
