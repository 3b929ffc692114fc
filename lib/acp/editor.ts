/** What one session says to the editor. */
import type {
  AgentConnection,
  CreateElicitationResponse,
  ElicitationSchema,
  RequestPermissionOutcome,
  RequestPermissionRequest,
  SessionUpdate,
} from "@agentclientprotocol/sdk";

/** The other end of the connection. */
export interface Peer {
  readonly connection: AgentConnection;
  readonly showsNotices: boolean;
  /** It has elicitation. */
  readonly hasForms: boolean;
}

export type Question = Omit<RequestPermissionRequest, "sessionId">;

/** Runs `action` once the answer that a handler is returning now has been queued for writing. */
export function afterAnswer(action: () => void): void {
  setTimeout(action, 0);
}

export class Editor {
  #written: Promise<void> = Promise.resolve();

  constructor(private readonly peer: Peer, private readonly sessionId: string) {}

  /** Whether the editor has hung up. */
  get gone(): boolean {
    return this.peer.connection.signal.aborted;
  }

  get hasForms(): boolean {
    return this.peer.hasForms;
  }

  /** Resolves when the editor has taken every update so far. */
  drained(): Promise<void> {
    return this.#written;
  }

  update(update: SessionUpdate): void {
    const { sessionId, peer: { connection } } = this;
    // A write fails only as the connection closes, which `serveAcp` sees.
    this.#written = connection.client.notify("session/update", { sessionId, update })
      .catch(() => {});
  }

  /** Says something in relaykit's own voice: as a notice, or else as a message of its own. */
  tell(message: string): void {
    const title = `relaykit: ${message}`;
    this.update(
      this.peer.showsNotices ? { sessionUpdate: "notice", severity: "warning", title } : {
        sessionUpdate: "agent_message_chunk",
        messageId: crypto.randomUUID(),
        content: { type: "text", text: `\n\n${title}\n\n` },
        _meta: { relaykit: { source: "relaykit" } },
      },
    );
  }

  /** Shows the user a form. Aborting `withdrawn` takes it back, and rejects. */
  fillIn(
    message: string,
    requestedSchema: ElicitationSchema,
    toolCallId: string | undefined,
    withdrawn: AbortSignal,
  ): Promise<CreateElicitationResponse> {
    return this.peer.connection.client.request(
      "elicitation/create",
      { mode: "form", sessionId: this.sessionId, toolCallId, message, requestedSchema },
      { cancellationSignal: withdrawn, stopWaitingOnCancel: true },
    );
  }

  /** Asks the user. Aborting `withdrawn` takes the question back, and rejects. */
  async ask(question: Question, withdrawn: AbortSignal): Promise<RequestPermissionOutcome> {
    const { outcome } = await this.peer.connection.client.request(
      "session/request_permission",
      { sessionId: this.sessionId, ...question },
      { cancellationSignal: withdrawn, stopWaitingOnCancel: true },
    );
    return outcome;
  }
}
