/** A host's part in delegation, as a lead's and as a worker's. Other hosts never load this. */
import { profileFor } from "../agent/profiles/lookup.ts";
import { LocalSessions } from "../client/local/local_sessions.ts";
import { messageOf } from "../failure.ts";
import type { McpServer } from "../protocol/agent_spec.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { selfCommand, selfVariables } from "../self.ts";
import { dataDirOf, SESSION_VARIABLE, sessionFile } from "../store/layout.ts";
import { readRecord } from "../store/record.ts";
import { followLead, leadExists } from "../workers/follow_lead.ts";
import { serveWorkerRequest } from "../workers/starter.ts";
import { Supervisor } from "../workers/supervisor.ts";
import { leadIdOf, leadOf, MAX_WAIT_SECONDS } from "../workers/tree.ts";
import type { Identity } from "./identity.ts";
import { Listener } from "./listener.ts";

type Warn = (message: string) => void;

const SERVER_NAME = "relaykit";
/** Time to start a worker before the longest wait, and to end it afterwards. */
const SLACK_SECONDS = 300;

/** `spec` with the label and the MCP server that an agent needs if it is to delegate. */
export function equipLead(spec: HostSpec, identity: Identity, warn: Warn): HostSpec {
  const { agent } = spec;
  if (!agent?.delegate) return spec;
  const last = identity.epoch > 1 || agent.resume ? readRecord(spec.dir) : undefined;
  const labels = { ...spec.labels, leadId: last ? leadIdOf(last) : identity.id };
  const profile = profileFor(agent);
  const server = ownServer(spec, identity);
  if (profile.mcp) {
    const others = agent.mcpServers?.filter(({ name }) => name !== SERVER_NAME) ?? [];
    return { ...spec, labels, agent: { ...agent, mcpServers: [...others, server] } };
  }
  warn(
    `${agent.profile ?? "this program"} takes no MCP server at launch. To delegate, it needs one ` +
      `in its own settings: a stdio server named ${SERVER_NAME} that runs 'relaykit mcp'` +
      (profile.mcpSetup ? `. This adds it: ${profile.mcpSetup}` : ""),
  );
  return { ...spec, labels };
}

function ownServer({ dir, name }: HostSpec, { id }: Identity): McpServer {
  const [command, ...args] = selfCommand();
  const env = {
    ...selfVariables(),
    RELAYKIT_SESSION: name,
    RELAYKIT_DATA_DIR: dataDirOf(dir, name),
    [SESSION_VARIABLE]: id,
  };
  const timeoutMs = (MAX_WAIT_SECONDS + SLACK_SECONDS) * 1000;
  return { name: SERVER_NAME, command, args: [...args, "mcp"], env, timeoutMs };
}

/** Looks after the session's workers, and calls `stop` if it is itself a worker whose lead goes. */
export async function startDelegation(
  spec: HostSpec,
  identity: Identity,
  stop: () => void,
  warn: Warn,
): Promise<AsyncDisposable> {
  await using resources = new AsyncDisposableStack();
  const sessions = new LocalSessions(dataDirOf(spec.dir, spec.name), { kind: "host" });
  if (spec.agent?.delegate) {
    const lead = await leadOf(sessions.at(spec.name, identity.id));
    const { env, command, agent: { profile, allowRun, allowEdit } } = spec;
    const options = { env, profile, command, rules: { allowRun, allowEdit }, warn };
    const supervisor = resources.use(new Supervisor(sessions, lead, options));
    const listener = new Listener(sessionFile(spec.dir, "workers.sock"), (connection) => {
      serveWorkerRequest(connection, supervisor);
    });
    await resources.use(listener).bind().then(() => supervisor.resume())
      .catch((error) => warn(`it cannot delegate: ${messageOf(error)}`));
  }

  const { parent, parentId } = spec.labels ?? {};
  // A worker that a person restarts after its lead has ended is a session like any other.
  const restarted = identity.epoch > 1 || spec.agent?.resume;
  if (parent && parentId && (!restarted || await leadExists(sessions, { parent, parentId }))) {
    const following = resources.adopt(new AbortController(), (controller) => controller.abort());
    followLead(sessions, { parent, parentId }, stop, following.signal);
  }
  return resources.move();
}
