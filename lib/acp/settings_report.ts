/** Keeps an editor's view of an agent's model, mode and slash commands true. */
import type { SessionConfigOption } from "@agentclientprotocol/sdk";
import type { Profile } from "../agent/profiles/profile.ts";
import { findProfile } from "../agent/profiles/lookup.ts";
import type { AgentSpec } from "../protocol/agent_spec.ts";
import type { SessionInfo } from "../protocol/session_info.ts";
import { agentOption } from "./agent_choice.ts";
import type { Editor } from "./editor.ts";

export const MODEL_OPTION = "model";
export const MODE_OPTION = "mode";
/** Stands for the model of the user's own settings, until the CLI has said which that is. */
export const DEFAULT_MODEL = "default";
const OWN = { relaykit: { source: "relaykit" } };

interface Choice {
  readonly id: string;
  readonly name: string;
}

function select(
  id: string,
  name: string,
  current: string,
  choices: readonly Choice[],
): SessionConfigOption {
  const isListed = choices.some(({ id }) => id === current);
  const all = isListed ? choices : [{ id: current, name: current }, ...choices];
  const options = all.map(({ id, name }) => ({ value: id, name }));
  return { id, name, category: id, type: "select", currentValue: current, options };
}

export class SettingsReport {
  profile: Profile | undefined;
  /** How the agent was started. A joined one has none, and its model cannot be changed. */
  #spec: AgentSpec | undefined;
  #agentOption: SessionConfigOption | undefined;
  #status: SessionInfo["agent"];
  #told = "";
  #hasToldCommands = false;

  /** `offersAgents` is for an editor that may choose the agent too. */
  constructor(private readonly editor: Editor, private readonly offersAgents: boolean) {}

  options(): SessionConfigOption[] {
    return [this.#agentOption, this.#modelOption(), this.#modeOption()]
      .filter((option) => option !== undefined);
  }

  /** Notes that the editor is being told the options, and gives them. */
  markTold(): SessionConfigOption[] {
    const options = this.options();
    this.#told = JSON.stringify(options);
    return options;
  }

  /** A host of the session has been reached. */
  begin(info: SessionInfo, { agent, cwd }: { agent?: AgentSpec; cwd: string }): void {
    this.#spec = agent;
    this.#status = info.agent;
    if (info.profile === this.profile?.name) return;
    const profile = this.profile = findProfile(info.profile ?? "");
    this.#agentOption = this.offersAgents && profile ? agentOption(profile.name, cwd) : undefined;
  }

  /** Tells the editor of the agent's slash commands, where it has any or has been told of others. */
  tellCommands(): void {
    const availableCommands = Object.entries(this.profile?.slashCommands ?? {})
      .map(([name, description]) => ({ name, description }));
    this.#hasToldCommands ||= availableCommands.length > 0;
    if (!this.#hasToldCommands) return;
    this.editor.update({
      sessionUpdate: "available_commands_update",
      availableCommands,
      _meta: OWN,
    });
  }

  stands(info: SessionInfo): void {
    // Zed misses the commands that directly follow `session/load`, while it still builds its view.
    const wasStarting = this.#status?.state === "starting";
    if (wasStarting && info.agent?.state !== "starting") this.tellCommands();
    this.#status = info.agent;
    const told = this.#told;
    const configOptions = this.markTold();
    if (told === "" || told === this.#told) return;
    this.editor.update({ sessionUpdate: "config_option_update", configOptions, _meta: OWN });
  }

  #modelOption(): SessionConfigOption | undefined {
    const choices = this.profile?.models.map((id) => ({ id, name: id })) ?? [];
    if (!this.#spec || !this.profile?.model || choices.length === 0) return undefined;
    // A choice may be an alias, as `opus` is for `claude-opus-5-6`.
    const chosen = this.#spec.model;
    // Codex's screen writes a model's name with capitals.
    const shown = this.#status?.model;
    const seen = choices.find(({ id }) => id.toLowerCase() === shown?.toLowerCase())?.id ?? shown;
    const isAlias = chosen && !choices.some(({ id }) => id === seen) && seen?.includes(chosen);
    return select(
      MODEL_OPTION,
      "Model",
      isAlias ? chosen : seen ?? chosen ?? DEFAULT_MODEL,
      choices,
    );
  }

  #modeOption(): SessionConfigOption | undefined {
    const modes = (this.profile?.screen.modes ?? [])
      .filter(({ id, onlyAtStart }) => !onlyAtStart || id === this.#status?.mode);
    if (modes.length === 0) return undefined;
    return select(MODE_OPTION, "Mode", this.#status?.mode ?? modes[0].id, modes);
  }
}
