/** Which turn wrote which line. */

/** The turn that wrote a line. A note in Git holds just as much. */
export interface Author {
  /** The session's name, and its id, which no later session of that name has. */
  readonly session: string;
  readonly sessionId: string;
  /** From 1. */
  readonly turn: number;
  /** The agent's profile. */
  readonly agent: string;
  readonly model: string | null;
  /** Someone typed at the terminal during the turn, or answered one of its requests. */
  readonly intervened: boolean;
  /** Why a person may have written the line all the same. */
  readonly doubt?: string;
}

/** One line of a file. If no turn is known to have written it, the fields of `Author` are null. */
export type BlamedLine = {
  /** From 1. */
  readonly line: number;
  readonly text: string;
  /** The commit that brought it in, or null if it is not committed. */
  readonly commit: string | null;
  /** With no turn: why none is given, although some may have written it. */
  readonly doubt?: string;
} & { readonly [Field in keyof Omit<Author, "doubt">]: Author[Field] | null };

/** Where to look. */
export interface BlamePlace {
  /** By default, the one that the command line uses. */
  readonly dataDir?: string;
  /** A directory of the checkout, from which a file's path starts. By default, this process's. */
  readonly cwd?: string;
}

/** Which lines to blame, from 1. By default, all. */
export interface BlameOptions extends BlamePlace {
  readonly from?: number;
  readonly to?: number;
}

/** A line that some commits added, and that did not come from an unsteered turn. */
export type UncheckedLine = BlamedLine & { readonly path: string };

/** What checking some commits has found. */
export interface BlameCheck {
  /** How many lines they added that are still there. */
  readonly added: number;
  readonly lines: readonly UncheckedLine[];
}

/** What was written as Git notes. */
export interface BlameNotes {
  /** How many commits were looked at, and how many of them have lines that a turn wrote. */
  readonly commits: number;
  readonly noted: number;
  /** The commits whose note from another tool could not be added to, and is left as it is. */
  readonly foreign: readonly string[];
}
