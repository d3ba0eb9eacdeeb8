// Codex's app-server, as an Agent.
import type { Agent, Chat, Message } from "./chat.ts";
import { Child } from "./child.ts";

type Turn = { id: string; status: "inProgress" | "completed" | "interrupted" | "failed"; error?: { message: string } };
type Item = { type: string; id: string; clientId?: string; command: string; status: string };
type Params = { threadId?: string; turnId: string; turn: Turn; item: Item; delta: string; command: string; requestId: number };
type Result = { thread: { id: string }; turn: Turn };
type Frame = { id?: number; method?: string; params: Params; result: Result; error?: { message: string } };

export class Codex implements Agent {
  readonly child: Child;
  readonly #chat: Chat;
  readonly #responseHandlers: ((frame: Frame) => void)[] = [];
  #thread: string | undefined;
  #openError: string | undefined;
  /** The turn that Codex has opened. Only that one can be steered or interrupted. */
  #liveTurnID: string | undefined;
  /** The current message. The response to turn/start or the echo names its turn, whichever comes first. */
  #execution: { message: Message; turn?: string; stop?: boolean } | undefined;
  #lastEnded: Turn | undefined;

  constructor(chat: Chat) {
    this.#chat = chat;
    this.child = new Child("codex", ["app-server"], (frame) => this.#handleFrame(frame as Frame), () => chat.handleExit(this.#openError));
    this.#sendRequest("initialize", { clientInfo: { name: "example", version: "1" } }, () => this.#openThread());
  }

  #sendRequest(method: string, params: object, onResponse: (frame: Frame) => void = () => {}): void {
    this.child.write({ id: this.#responseHandlers.push(onResponse) - 1, method, params });
  }

  #openThread(): void {
    const threadId = this.#chat.session;
    this.#sendRequest(threadId ? "thread/resume" : "thread/start", { threadId }, ({ result, error }) => {
      if (error?.message.startsWith("no rollout found")) {
        this.#chat.session = undefined;
        return this.#openThread();
      }
      this.#openError = error?.message;
      if (error) return this.child.kill();
      this.#chat.session = this.#thread = result.thread.id;
      if (this.#execution) this.send(this.#execution.message);
    });
  }

  #buildInput(message: Message): object {
    return { threadId: this.#thread, input: [{ type: "text", text: message.text }], clientUserMessageId: message.id };
  }

  send(message: Message): void {
    this.#execution = { message };
    if (!this.#thread) return;
    const execution = this.#execution;
    this.#sendRequest("turn/start", this.#buildInput(message), ({ result, error }) => {
      if (execution !== this.#execution) return;
      if (error) return this.#finishTurn({ id: "", status: "failed", error });
      execution.turn ??= result.turn.id;
      if (this.#lastEnded?.id === execution.turn) this.#finishTurn(this.#lastEnded);
    });
  }

  steer(message: Message): boolean {
    if (!this.#execution || !this.#liveTurnID) return false;
    this.#sendRequest("turn/steer", { ...this.#buildInput(message), expectedTurnId: this.#liveTurnID }, ({ error }) => {
      if (error) this.#chat.handleMissedSteer(message);
    });
    return true;
  }

  interrupt(): void {
    if (!this.#execution) return;
    if (!this.#thread) return this.#finishTurn({ id: "", status: "interrupted" });
    this.#execution.stop = true;
    if (this.#liveTurnID) this.#sendRequest("turn/interrupt", { threadId: this.#thread, turnId: this.#liveTurnID });
  }

  answer(id: string, allow: boolean): void {
    this.child.write({ id: Number(id), result: { decision: allow ? "accept" : "decline" } });
  }

  #finishTurn(turn: Turn): void {
    this.#execution = undefined;
    this.#chat.endMessage(turn.status === "interrupted" ? "stopped" : turn.status === "failed" ? "failed" : "completed", turn.error?.message);
  }

  #handleFrame(frame: Frame): void {
    const { id, method, params } = frame;
    if (id !== undefined && method === undefined) return this.#responseHandlers[id]?.(frame);
    if (method === "item/commandExecution/requestApproval") return this.#chat.ask(String(id), params.command);
    if (id !== undefined) return this.child.write({ id, error: { code: -32601, message: "not supported" } });
    if (params?.threadId !== this.#thread) return;
    switch (method) {
      case "turn/started":
        this.#liveTurnID = params.turn.id;
        if (this.#execution?.stop) this.interrupt();
        return;
      case "turn/completed":
        this.#liveTurnID = undefined;
        this.#lastEnded = params.turn;
        if (params.turn.id === this.#execution?.turn) this.#finishTurn(params.turn);
        return;
      case "item/started":
      case "item/completed":
        return this.#handleItem(params);
      case "item/agentMessage/delta":
        return this.#chat.screen.onText(params.delta);
      case "serverRequest/resolved":
        return this.#chat.unask(String(params.requestId));
    }
  }

  #handleItem({ item, turnId }: Params): void {
    if (item.type === "commandExecution") {
      this.#chat.setRow(item.id, { role: "tool", text: item.command, running: item.status === "inProgress" });
    } else if (item.type === "userMessage" && item.clientId) {
      if (item.clientId === this.#execution?.message.id) this.#execution.turn = turnId;
      this.#chat.handleEcho(item.clientId);
    }
  }
}
