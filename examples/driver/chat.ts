// One chat: a queue of messages, the transcript, and the agent that runs them one at a time.
import type { Child } from "./child.ts";

/** How long an agent is given to stop or to quit before it is killed. */
export const TIMEOUT_MS = 2000;

export type Message = { id: string; text: string };
export type Outcome = "completed" | "stopped" | "failed" | "joined";
export type Row = { role: "user" | "tool"; text: string; running?: boolean };

export interface Screen {
  onEnd(id: string, outcome: Outcome, error?: string): void;
  onText(text: string): void;
  onAsk(id: string, text: string): void;
  onUnask(id: string): void;
  onChange(working: boolean, rows: Row[]): void;
}

/** One process of an agent, behind the interface that Chat uses. */
export interface Agent {
  readonly child: Child;
  send(message: Message): void;
  /** Returns false if there is no turn to steer. */
  steer(message: Message): boolean;
  interrupt(): void;
  answer(id: string, allow: boolean): void;
}

export class Chat {
  /** The agent's ID of the conversation, once it has saved one. */
  session: string | undefined;
  readonly screen: Screen;
  readonly #launch: new (chat: Chat) => Agent;
  #agent: Agent | undefined;
  #current: Message | undefined;
  #queue: Message[] = [];
  #steers: Message[] = [];
  #stopTimer: NodeJS.Timeout | undefined;
  readonly #approvalIDs = new Set<string>();
  readonly #rows = new Map<string, Row>();

  constructor(launch: new (chat: Chat) => Agent, screen: Screen) {
    this.#launch = launch;
    this.screen = screen;
  }

  send(message: Message): void {
    this.setRow(message.id, { role: "user", text: message.text });
    this.#queue.push(message);
    this.#dispatchMessage();
  }

  steer(message: Message): void {
    if (this.#stopTimer || !this.#agent?.steer(message)) return this.send(message);
    this.setRow(message.id, { role: "user", text: message.text });
    this.#steers.push(message);
  }

  stop(): void {
    for (const waiting of this.#queue.splice(0)) this.screen.onEnd(waiting.id, "stopped");
    const agent = this.#agent;
    if (!this.#current || !agent || this.#stopTimer) return;
    // The message stays open until the agent ends the turn or is killed.
    this.#stopTimer = setTimeout(() => agent.child.kill(), TIMEOUT_MS);
    agent.interrupt();
  }

  answer(id: string, allow: boolean): void {
    if (this.#approvalIDs.delete(id)) this.#agent?.answer(id, allow);
  }

  /** Ends the agent. The next message starts another on the same conversation. */
  async close(): Promise<void> {
    this.#queue = [];
    this.#steers = [];
    await this.#agent?.child.quit(TIMEOUT_MS);
  }

  // An Agent calls the remaining methods.

  setRow(id: string, row: Row): void {
    this.#rows.set(id, row);
    this.#render();
  }

  ask(id: string, text: string): void {
    this.#approvalIDs.add(id);
    this.screen.onAsk(id, text);
  }

  unask(id: string): void {
    if (this.#approvalIDs.delete(id)) this.screen.onUnask(id);
  }

  /** Only its echo proves that the model has a steer. */
  handleEcho(id: string): void {
    if (this.#steers.some((steer) => steer.id === id)) this.screen.onEnd(id, "joined");
    this.#steers = this.#steers.filter((steer) => steer.id !== id);
  }

  /** A steer that missed its turn gets one of its own, unless Stop was pressed after it. */
  handleMissedSteer(message: Message): void {
    if (!this.#steers.includes(message)) return;
    this.#steers = this.#steers.filter((steer) => steer !== message);
    if (this.#stopTimer) return this.screen.onEnd(message.id, "stopped");
    this.send(message);
  }

  endMessage(outcome: Outcome, error?: string): void {
    if (!this.#current) return;
    for (const steer of this.#steers) this.handleMissedSteer(steer);
    this.screen.onEnd(this.#current.id, outcome, error);
    clearTimeout(this.#stopTimer);
    this.#current = this.#stopTimer = undefined;
    this.#dispatchMessage();
  }

  handleExit(error = "the agent exited"): void {
    this.#agent = undefined;
    for (const id of this.#approvalIDs) this.unask(id);
    for (const row of this.#rows.values()) row.running &&= false;
    this.#render();
    this.endMessage(this.#stopTimer ? "stopped" : "failed", error);
  }

  #dispatchMessage(): void {
    if (!this.#current && (this.#current = this.#queue.shift())) {
      this.#agent ??= new this.#launch(this);
      this.#agent.send(this.#current);
    }
    this.#render();
  }

  #render(): void {
    this.screen.onChange(this.#current !== undefined, [...this.#rows.values()]);
  }
}
