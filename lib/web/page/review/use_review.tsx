/** The comments on a session that have not been sent. They are in this browser, for all its tabs. */
import { useEffect, useState } from "preact/hooks";
import type { Comment } from "./comments.ts";

interface Stored {
  readonly comments: readonly Comment[];
  /** The id of the prompt that they would be, so that sending them twice delivers them once. */
  readonly id: string;
}

export interface Review extends Stored {
  /** Adds a comment, or replaces the one that has its id. */
  put(comment: Comment): void;
  remove(id: string): void;
  /** Forgets the comments that were `sent`, unless they have been changed since. */
  settle(sent: readonly Comment[]): void;
}

const changes = new EventTarget();

/** `randomUUID` is missing from a page that is neither on loopback nor behind TLS. */
export function newId(): string {
  return `review-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
}

export function useReview(session: string): Review {
  const key = `relaykit-review ${session}`;
  const read = (): Stored =>
    JSON.parse(localStorage.getItem(key) ?? "null") ?? { comments: [], id: "" };
  const [stored, show] = useState(read);
  useEffect(() => {
    const listening = new AbortController();
    const update = (): void => show(read());
    addEventListener("storage", update, { signal: listening.signal });
    changes.addEventListener("change", update, { signal: listening.signal });
    return () => listening.abort();
  }, [key]);

  function write(comments: readonly Comment[]): void {
    if (comments.length === 0) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify({ comments, id: newId() }));
    changes.dispatchEvent(new Event("change"));
  }
  return {
    ...stored,
    put(comment): void {
      const { comments } = read();
      const at = comments.findIndex(({ id }) => id === comment.id);
      write(at < 0 ? [...comments, comment] : comments.with(at, comment));
    },
    remove(id): void {
      const { comments } = read();
      if (comments.some((each) => each.id === id)) write(comments.filter((each) => each.id !== id));
    },
    settle(sent): void {
      const isSent = (comment: Comment): boolean =>
        sent.some(({ id, text }) => id === comment.id && text === comment.text);
      write(read().comments.filter((comment) => !isSent(comment)));
    },
  };
}
