/**
 * What became of something that the reader did, where the card or the view that it was done in may be
 * gone by then. Notices lie over the page, so that they move nothing.
 */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { keepFocus } from "./steady.tsx";
import { visible } from "./text.tsx";

const PASSING_MS = 5000;

interface Notice {
  readonly text: string;
  /** It tells of a failure, and stays until it is dismissed. */
  readonly lasts: boolean;
}

/** By what each is about. A later notice about the same thing replaces the earlier. */
const notices = new Map<string, Notice>();
const changes = new EventTarget();

function put(subject: string, notice: Notice | undefined): void {
  if (notice) notices.set(subject, notice);
  else notices.delete(subject);
  changes.dispatchEvent(new Event("change"));
}

/** Says that what the reader asked for was not done. */
export function tellFailure(subject: string, text: string): void {
  put(subject, { text, lasts: true });
}

/** Says something for a few seconds. */
export function tellInPassing(subject: string, text: string): void {
  const notice = { text, lasts: false };
  put(subject, notice);
  setTimeout(() => notices.get(subject) === notice && put(subject, undefined), PASSING_MS);
}

export function Notices(): ComponentChildren {
  const [shown, show] = useState([...notices]);
  useEffect(() => {
    const update = (): void => show([...notices]);
    changes.addEventListener("change", update);
    return () => changes.removeEventListener("change", update);
  }, []);
  return (
    <div class="notices" aria-live="polite">
      {shown.map(([subject, { text, lasts }]) =>
        lasts
          ? (
            <div key={subject} class="error" role="alert">
              <span>{visible(text)}</span>
              <button type="button" onMouseDown={keepFocus} onClick={() => put(subject, undefined)}>
                Dismiss
              </button>
            </div>
          )
          : (
            <div key={subject} class="note" onClick={() => put(subject, undefined)}>
              {visible(text)}
            </div>
          )
      )}
    </div>
  );
}
