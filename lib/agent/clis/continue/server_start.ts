/** Continue shows its box while its MCP servers start, and a prompt would then go without their tools. */

/** A server that takes longer is not waited for. */
const LONGEST_START_MS = 20_000;
/** The service logs this many changes of its own as it begins, beside one for each server. */
const OWN_CHANGES = 2;

/** Each server is logged twice more: as connected or failed, and then as done. */
export class ServerStart {
  #changes = 0;
  #failures = 0;
  #awaited = 0;
  #giveUpAt = 0;

  get isUnderWay(): boolean {
    return this.#changes + this.#failures < this.#awaited && performance.now() < this.#giveUpAt;
  }

  take(message: string): void {
    if (message === "MCPService state updated") this.#changes++;
    if (message === "Failed to connect to MCP server") this.#failures++;
    if (message === "MCPService initialized successfully" && this.#giveUpAt === 0) {
      const servers = this.#changes - this.#failures - OWN_CHANGES;
      this.#awaited = OWN_CHANGES + 3 * servers;
      this.#giveUpAt = performance.now() + LONGEST_START_MS;
    }
  }
}
