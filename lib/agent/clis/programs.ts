/**
 * The program that each built-in profile starts, with that profile's name. Every plain host loads
 * this, so it does not import the profiles. A test keeps it equal to them.
 */
export const PROFILE_OF_PROGRAM: ReadonlyMap<string, string> = new Map([
  ["claude", "claude"],
  ["codex", "codex"],
  ["gemini", "gemini"],
  ["opencode", "opencode"],
  ["copilot", "copilot"],
  ["qwen", "qwen"],
  ["cn", "continue"],
]);
