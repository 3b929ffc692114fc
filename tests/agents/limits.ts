/** How each provider says that a usage limit is reached, in a way that its CLI does not wait out. */

/** The step of the mock model for `cli`, with the limit's reset at `resetsAt` seconds since 1970. */
export function usageLimit(cli, resetsAt) {
  const seconds = resetsAt - Math.floor(Date.now() / 1000);
  const limit = { status: 429, error: "The usage limit has been reached" };
  if (cli === "claude") {
    const unified = {
      status: "rejected",
      reset: `${resetsAt}`,
      "overage-status": "rejected",
      "representative-claim": "five_hour",
    };
    const headers = Object.entries(unified)
      .map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]);
    return {
      ...limit,
      errorFields: { type: "rate_limit_error" },
      headers: { ...Object.fromEntries(headers), "retry-after": `${seconds}` },
    };
  }
  if (cli === "codex") {
    return {
      ...limit,
      errorFields: {
        type: "usage_limit_reached",
        code: undefined,
        plan_type: "plus",
        resets_at: resetsAt,
      },
      headers: {
        "x-codex-primary-used-percent": "100",
        "x-codex-primary-window-minutes": "300",
        "x-codex-primary-reset-at": `${resetsAt}`,
      },
    };
  }
  // The others retry a 429 for minutes or hours, and give up on an account that is out of credit.
  return { status: 402, error: "The usage limit has been reached" };
}
