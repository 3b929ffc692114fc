/** Every evidence source by the name that a profile gives. */
import type { Profile } from "../profile.ts";
import { openClaude } from "./claude.ts";
import { openCodex } from "./codex.ts";
import { openCopilot } from "./copilot.ts";
import type { Evidence, EvidenceContext } from "./evidence.ts";
import { openGemini } from "./gemini.ts";
import { openOpenCode } from "./opencode.ts";

export const SOURCES: Record<
  NonNullable<Profile["evidence"]>,
  (context: EvidenceContext) => Evidence | undefined
> = {
  claude: openClaude,
  codex: openCodex,
  gemini: openGemini,
  opencode: openOpenCode,
  copilot: openCopilot,
};
