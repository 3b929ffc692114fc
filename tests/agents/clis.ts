/** The pinned CLIs, and the configuration that points each at the mock model and nothing else. */
import { createHash } from "node:crypto";
import { basename } from "node:path";

export const CLI_NAMES = [
  "claude",
  "codex",
  "gemini",
  "opencode",
  "copilot",
  "qwen",
  "continue",
  "kilo",
  "pi",
  "kimi",
] as const;
export type CliName = typeof CLI_NAMES[number];

const IS_SHORT = Deno.env.has("SHORT_AGENT_TESTS");

/** The CLIs that get the tests which start one many times. `--short` leaves out the slow starters. */
export const RESTARTED_CLIS: readonly CliName[] = IS_SHORT ? ["claude", "codex"] : CLI_NAMES;

/** The CLIs that get more than the few cases of `essentials.ts`. `--short` has no time for all. */
export const FULLY_TESTED: readonly CliName[] = CLI_NAMES.filter((name) =>
  !IS_SHORT || !["gemini", "qwen", "kilo", "pi", "kimi"].includes(name)
);

/** The CLIs that start in any folder without asking whether it is trusted. */
export const NEVER_ASK_TRUST: readonly CliName[] = ["opencode", "continue", "kilo", "pi"];

/** Where one test's copy of a CLI lives. */
export interface Place {
  home: string;
  cwd: string;
  url: string;
  /** False leaves the folder untrusted, so that the CLI starts on its trust dialog. */
  trusted: boolean;
}

interface Cli {
  package: string;
  version: string;
  /** The executable, under node_modules. Install scripts are not run. */
  binary: string;
  /** The least version of Node that it runs on, if 20 will not do. */
  node?: number;
  /** What a user types to start it, if that is not its name. */
  command?: string;
  /** A model that is not the configured one, if the CLI can be told which to use. */
  otherModel?: string;
  /** What a user would have: variables, and files under HOME. */
  configure(place: Place): { env: Record<string, string>; files: Record<string, string | object> };
}

const KEY = "dummy-key-for-the-mock-model-only";
/** Stands for a user's own hook, which must keep working beside relaykit's. */
const OWN_HOOK = 'touch "$HOME/own-hook"';
const PLATFORM = `${Deno.build.os}-${Deno.build.arch === "x86_64" ? "x64" : "arm64"}`;
const OPENCODE_TRAFFIC = [
  "AUTOUPDATE",
  "MODELS_FETCH",
  "LSP_DOWNLOAD",
  "DEFAULT_PLUGINS",
  "CLAUDE_CODE",
];

const switchedOn = (names: string[]) => Object.fromEntries(names.map((name) => [name, "1"]));

const continueConfig = (model: string, url: string) => ({
  name: model,
  version: "1.0.0",
  schema: "v1",
  models: [{
    name: model,
    model,
    provider: "openai",
    apiBase: `${url}/v1`,
    apiKey: KEY,
    roles: ["chat", "subagent"],
    chatOptions: { baseSystemMessage: "You are a mock." },
    defaultCompletionOptions: { contextLength: 90_000, maxTokens: 1000 },
  }],
});

const kimiModel = (model: string): string =>
  `[models.${model}]
provider = "mock"
model = "${model}"
max_context_size = 200000
capabilities = ["image_in", "thinking", "tool_use"]
`;

function kimiTrustFile(cwd: string): string {
  const hash = createHash("sha256").update(cwd).digest("hex").slice(0, 12);
  return `.kimi-code/workspace-trust/wd_${basename(cwd)}_${hash}`;
}

export const CLIS: Record<CliName, Cli> = {
  claude: {
    package: "@anthropic-ai/claude-code",
    version: "2.1.358",
    binary: `@anthropic-ai/claude-code-${PLATFORM}/claude`,
    otherModel: "other-model",
    configure: ({ cwd, url, trusted }) => ({
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: KEY,
        ...switchedOn([
          "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
          "DISABLE_TELEMETRY",
          "DISABLE_AUTOUPDATER",
          "DISABLE_ERROR_REPORTING",
        ]),
      },
      files: {
        ".claude.json": {
          hasCompletedOnboarding: true,
          hasSeenAutoDefaultNudge: true,
          customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
          projects: { [cwd]: { hasTrustDialogAccepted: trusted } },
        },
        ".claude/settings.json": {
          permissions: { defaultMode: "default" },
          hooks: { Stop: [{ hooks: [{ type: "command", command: OWN_HOOK }] }] },
        },
      },
    }),
  },
  codex: {
    package: "@openai/codex",
    version: "0.177.3",
    binary: "@openai/codex/bin/codex.js",
    otherModel: "other-model",
    configure: ({ cwd, url, trusted }) => ({
      env: { MOCK_KEY: KEY },
      files: {
        ".codex/config.toml": `model = "mock-model"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false, daemon_updates = false }
[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
${trusted ? `[projects.${JSON.stringify(cwd)}]\ntrust_level = "trusted"\n` : ""}`,
      },
    }),
  },
  gemini: {
    package: "@google/gemini-cli",
    version: "0.72.0",
    binary: "@google/gemini-cli/bundle/gemini.js",
    otherModel: "gemini-2.5-pro",
    configure: ({ cwd, url, trusted }) => ({
      env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url },
      files: {
        ".gemini/settings.json": {
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
          privacy: { usageStatisticsEnabled: false },
          telemetry: { enabled: false },
          security: { auth: { selectedType: "gemini-api-key" } },
          model: { name: "gemini-2.5-flash" },
        },
        ".gemini/trustedFolders.json": trusted ? { [cwd]: "TRUST_FOLDER" } : {},
      },
    }),
  },
  opencode: {
    package: "opencode-ai",
    version: "1.19.5",
    binary: `opencode-${PLATFORM}/bin/opencode`,
    otherModel: "mock/other-model",
    configure: ({ url }) => ({
      env: switchedOn(OPENCODE_TRAFFIC.map((name) => `OPENCODE_DISABLE_${name}`)),
      files: {
        ".config/opencode/opencode.json": {
          $schema: "https://opencode.ai/config.json",
          model: "mock/mock-model",
          share: "disabled",
          permission: { bash: "ask" },
          provider: {
            mock: {
              npm: "@ai-sdk/openai-compatible",
              options: { baseURL: `${url}/v1`, apiKey: KEY },
              models: { "mock-model": {}, "other-model": {} },
            },
          },
        },
      },
    }),
  },
  copilot: {
    package: "@github/copilot",
    version: "1.0.102",
    binary: `@github/copilot-${PLATFORM}/copilot`,
    otherModel: "other-model",
    configure: ({ cwd, url, trusted }) => ({
      env: {
        COPILOT_OFFLINE: "true",
        COPILOT_AUTO_UPDATE: "false",
        COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
        COPILOT_MODEL: "mock-model",
      },
      files: {
        ".copilot/config.json": { trustedFolders: trusted ? [cwd] : [] },
        ".copilot/hooks/own.json": {
          version: 1,
          hooks: { agentStop: [{ type: "command", bash: OWN_HOOK }] },
        },
      },
    }),
  },
  qwen: {
    package: "@qwen-code/qwen-code",
    version: "0.24.4",
    binary: "@qwen-code/qwen-code/cli-entry.js",
    node: 22,
    otherModel: "other-model",
    configure: ({ cwd, url, trusted }) => ({
      env: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${url}/v1` },
      files: {
        ".qwen/settings.json": {
          general: { enableAutoUpdate: false },
          privacy: { usageStatisticsEnabled: false },
          security: { auth: { selectedType: "openai" }, folderTrust: { enabled: true } },
          model: { name: "mock-model" },
          tools: { approvalMode: "default" },
          // It would note this by itself, the first time that the mode key passes its auto mode.
          ui: { autoModeAcknowledged: true },
          hooks: { Stop: [{ hooks: [{ type: "command", command: OWN_HOOK }] }] },
        },
        ".qwen/trustedFolders.json": trusted ? { [cwd]: "TRUST_FOLDER" } : {},
      },
    }),
  },
  continue: {
    package: "@continuedev/cli",
    version: "1.5.47",
    binary: "@continuedev/cli/dist/cn.js",
    command: "cn",
    configure: ({ url }) => ({
      env: { CONTINUE_METRICS_ENABLED: "0", CONTINUE_API_BASE: `${url}/no-hub/` },
      files: {
        ".continue/config.yaml": continueConfig("mock-model", url),
        ".continue/.onboarding_complete": "",
        ".continue/index/globalContext.json": { autoUpdateCli: false },
      },
    }),
  },
  kilo: {
    package: `@kilocode/cli-${PLATFORM}`,
    version: "7.7.9",
    binary: `@kilocode/cli-${PLATFORM}/bin/kilo`,
    otherModel: "mock/other-model",
    configure: ({ url }) => ({
      env: {
        ...switchedOn(OPENCODE_TRAFFIC.map((name) => `KILO_DISABLE_${name}`)),
        KILO_TELEMETRY_LEVEL: "off",
      },
      files: {
        ".config/kilo/kilo.json": {
          $schema: "https://app.kilo.ai/config.json",
          model: "mock/mock-model",
          share: "disabled",
          enabled_providers: ["mock"],
          permission: { bash: "ask", edit: "ask" },
          provider: {
            mock: {
              npm: "@ai-sdk/openai-compatible",
              options: { baseURL: `${url}/v1`, apiKey: KEY },
              models: {
                "mock-model": { limit: { context: 200_000, output: 8000 } },
                "other-model": {},
              },
            },
          },
        },
      },
    }),
  },
  pi: {
    package: "@earendil-works/pi-coding-agent",
    version: "1.11.0",
    binary: "@earendil-works/pi-coding-agent/dist/bundle/cli.js",
    node: 22,
    otherModel: "other-model",
    configure: ({ url }) => ({
      env: { PI_OFFLINE: "1", PI_TELEMETRY: "0", RELAYKIT_PI_ASKS: "1" },
      files: {
        ".pi/agent/settings.json": { defaultProvider: "mock", defaultModel: "mock-model" },
        ".pi/agent/models.json": {
          providers: {
            mock: {
              baseUrl: `${url}/v1`,
              api: "openai-completions",
              apiKey: KEY,
              models: [{ id: "mock-model" }, { id: "other-model" }],
            },
          },
        },
      },
    }),
  },
  kimi: {
    package: "@moonshot-ai/kimi-code",
    version: "2.1.0",
    binary: "@moonshot-ai/kimi-code/dist/main.mjs",
    node: 22,
    otherModel: "other-model",
    configure: ({ cwd, url, trusted }) => ({
      env: switchedOn(["KIMI_CODE_NO_AUTO_UPDATE", "KIMI_DISABLE_TELEMETRY"]),
      files: {
        ".kimi-code/config.toml": `default_model = "mock-model"
[providers.mock]
type = "openai"
base_url = "${url}/v1"
api_key = "${KEY}"
${kimiModel("mock-model")}${kimiModel("other-model")}[[hooks]]
event = "Stop"
command = '${OWN_HOOK}'
`,
        ...trusted && { [kimiTrustFile(cwd)]: { root: cwd, trustedAt: 1 } },
      },
    }),
  },
};
