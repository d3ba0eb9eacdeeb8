// Claude Code's stream-json mode, as an Agent.
import { randomUUID } from "node:crypto";
import type { Agent, Chat, Message, Outcome } from "./chat.ts";
import { Child } from "./child.ts";

type Frame =
  | { type: "system"; subtype: string; session_id: string }
  | { type: "command_lifecycle"; command_uuid: string; state: string }
  | { type: "assistant"; message: { content: { text?: string }[] } }
  | { type: "result"; is_error: boolean; terminal_reason?: string; result?: string; errors?: string[]; user_message_uuids?: string[] }
  | { type: "control_request"; request_id: string; request: { subtype: string; input: object } }
  | { type: "control_cancel_request"; request_id: string };

const ARGS = ["--output-format", "stream-json", "--verbose", "--input-format", "stream-json", "--permission-prompt-tool=stdio"];

export class Claude implements Agent {
  readonly child: Child;
  readonly #chat: Chat;
  /** The current message. Results are matched to it by uuid, because the agent can start a turn by itself. */
  #execution: { uuid: string; stop?: boolean } | undefined;
  readonly #inputs = new Map<string, object>();

  constructor(chat: Chat) {
    this.#chat = chat;
    const args = chat.session ? [...ARGS, `--resume=${chat.session}`] : ARGS;
    this.child = new Child("claude", args, (frame) => this.#handleFrame(frame as Frame), () => chat.handleExit());
  }

  send(message: Message): void {
    this.#execution = { uuid: randomUUID() };
    this.child.write({ type: "user", uuid: this.#execution.uuid, message: { role: "user", content: message.text } });
  }

  steer(): boolean {
    return false;
  }

  interrupt(): void {
    if (!this.#execution) return;
    this.#execution.stop = true;
    this.child.write({ type: "control_request", request_id: randomUUID(), request: { subtype: "interrupt", cancel_queued: true } });
  }

  answer(id: string, allow: boolean): void {
    const response = allow ? { behavior: "allow", updatedInput: this.#inputs.get(id) } : { behavior: "deny", message: "Declined" };
    this.#inputs.delete(id);
    this.child.write({ type: "control_response", response: { subtype: "success", request_id: id, response } });
  }

  #finishTurn(outcome: Outcome, error?: string): void {
    this.#execution = undefined;
    this.#chat.endMessage(outcome, error);
  }

  #handleFrame(frame: Frame): void {
    const execution = this.#execution;
    switch (frame.type) {
      case "system":
        if (frame.subtype === "init") this.#chat.session = frame.session_id;
        return;
      case "assistant":
        return this.#chat.screen.onText(frame.message.content.map((block) => block.text ?? "").join(""));
      case "command_lifecycle":
        if (frame.command_uuid !== execution?.uuid) return;
        // Older versions ignore cancel_queued, and a message that is withdrawn gets no result.
        if (frame.state === "started" && execution.stop) this.interrupt();
        if (frame.state === "cancelled") this.#finishTurn("stopped");
        return;
      case "result":
        if (frame.errors?.[0]?.startsWith("No conversation found")) this.#chat.session = undefined;
        if (!execution || !frame.user_message_uuids?.includes(execution.uuid)) return;
        if (frame.terminal_reason?.startsWith("aborted")) return this.#finishTurn("stopped");
        return frame.is_error ? this.#finishTurn("failed", frame.result) : this.#finishTurn("completed");
      case "control_request":
        if (frame.request.subtype !== "can_use_tool") {
          return this.child.write({ type: "control_response", response: { subtype: "error", request_id: frame.request_id, error: "not supported" } });
        }
        this.#inputs.set(frame.request_id, frame.request.input);
        return this.#chat.ask(frame.request_id, JSON.stringify(frame.request.input));
      case "control_cancel_request":
        this.#inputs.delete(frame.request_id);
        return this.#chat.unask(frame.request_id);
    }
  }
}
