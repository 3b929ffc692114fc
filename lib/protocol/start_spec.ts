/** What to start. */
import type { AgentSpec } from "./agent_spec.ts";

/** A session to start, or an interrupted one to carry on. */
export interface StartSpec {
  /** By default one after the program that no session has: `claude`, `claude-2` and so on. */
  readonly name?: string;
  /** What to make the name from, if none is given. */
  readonly nameAfter?: string;
  /** The agent whose turns to follow, such as `{ profile: "claude" }`. */
  readonly agent?: AgentSpec;
  /**
   * The program and its arguments; with a profile, more arguments for its command. With neither,
   * an interrupted session gets its stored program, and a new one gets `$SHELL`.
   */
  readonly command?: readonly string[];
  /** Where the program runs; by default, here. An interrupted session keeps its own. */
  readonly cwd?: string;
  /** Run in a new Git worktree of the repository at `cwd`. */
  readonly worktree?: {
    /** A local branch, a remote's to track, or a new one. By default, `relaykit/NAME`. */
    readonly branch?: string;
    /** What a new branch starts from, and the work is to land on. By default, `HEAD`. */
    readonly base?: string;
    /** A shell command to run there before the first prompt. By default, `git config relaykit.setup`. */
    readonly setup?: string;
  };
  /** Added to this process's environment; `null` takes a variable away. No secret is stored. */
  readonly env?: Readonly<Record<string, string | null>>;
  /** The size until someone drives; by default 80x24. */
  readonly size?: { readonly cols: number; readonly rows: number };
  /** Where to listen; by default, in the session's directory. */
  readonly socket?: string;
  /** Where to write an asciicast. */
  readonly record?: string;
  /** Start the program again when it crashes. */
  readonly restart?: boolean;
  /** Sent after a restart that finds no message waiting. */
  readonly wake?: string;
  /** Admit only clients that can read the connection file. */
  readonly requireKey?: boolean;
  /** Stop the session when this process ends. */
  readonly tethered?: boolean;
  /** End the session after this long. */
  readonly timeoutMs?: number;
  /** Makes it a new session with this id. An id is never run twice, so a retry is safe. */
  readonly id?: string;
  /** The replies in which a terminal that is about to attach has described itself. */
  readonly terminal?: readonly string[];
  /** Return only once the program has got going or has ended, which its info then says. */
  readonly watchStart?: boolean;
  /** Notes to keep with the session, which come back in its info. */
  readonly labels?: Readonly<Record<string, string>>;
}
