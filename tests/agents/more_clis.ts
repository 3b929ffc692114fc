/** The CLIs that the short form of the tests leaves out, and their configuration. */

const KEY = "dummy-key-for-the-mock-model-only";
const PLATFORM = `${Deno.build.os}-${Deno.build.arch === "x86_64" ? "x64" : "arm64"}`;

export const MORE_CLIS = {
  kilo: {
    package: `@kilocode/cli-${PLATFORM}`,
    version: "7.7.9",
    binary: `@kilocode/cli-${PLATFORM}/bin/kilo`,
    otherModel: "mock/other-model",
    configure: ({ url }: { url: string }) => ({
      env: {
        ...Object.fromEntries(
          ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"]
            .map((name) => [`KILO_DISABLE_${name}`, "1"]),
        ),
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
    configure: ({ url }: { url: string }) => ({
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
    configure: ({ url }: { url: string }) => ({
      env: {
        KIMI_CODE_NO_AUTO_UPDATE: "1",
        KIMI_DISABLE_TELEMETRY: "1",
        KIMI_MODEL_NAME: "mock-model",
        KIMI_MODEL_PROVIDER_TYPE: "openai",
        KIMI_MODEL_BASE_URL: `${url}/v1`,
        KIMI_MODEL_API_KEY: KEY,
      },
      files: {},
    }),
  },
};
