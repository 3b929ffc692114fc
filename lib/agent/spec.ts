import * as z from "zod/mini";

/** Which agent a host runs. Plain data: it crosses from the launcher to the host as JSON. */
export const AgentSpec = z.object({
  /** A profile's name. With one, the host's command is extra arguments for the profile's. */
  profile: z.optional(z.string()),
  /** Recognises the input prompt of a program that has no profile. */
  promptPattern: z.optional(z.string()),
  model: z.optional(z.string()),
  /** Run this one turn, then end the session with its reply in the outcome. */
  prompt: z.optional(z.string()),
});
export type AgentSpec = z.infer<typeof AgentSpec>;
