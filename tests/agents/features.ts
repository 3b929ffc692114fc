/** How the mock model reaches each CLI's features, and how a user sets them up. A string says why not. */
import claude from "./features/claude.ts";
import codex from "./features/codex.ts";
import continueCli from "./features/continue.ts";
import copilot from "./features/copilot.ts";
import gemini from "./features/gemini.ts";
import kilo from "./features/kilo.ts";
import kimi from "./features/kimi.ts";
import { builtOnOpenCode } from "./features/opencode.ts";
import pi from "./features/pi.ts";
import qwen from "./features/qwen.ts";

export { editJson, REJECTION } from "./features/shared.ts";

export const FEATURES = {
  claude,
  codex,
  gemini,
  opencode: builtOnOpenCode("opencode"),
  copilot,
  qwen,
  continue: continueCli,
  kilo,
  pi,
  kimi,
};
