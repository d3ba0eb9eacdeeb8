// A Codex host that survives its own quit or crash, with its driver. It reports rows and no "end" event.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Chat, TIMEOUT_MS, type Outcome } from "./chat.ts";
import { Codex } from "./codex.ts";

const STATE_PATH = "chat.json";
const FLUSH_DELAY_MS = 60;
const REFRESH_INTERVALS_MS = [10_000, 5 * 60_000, 6 * 3_600_000];

type Cause = "stop" | "quit" | "crash" | "agent-exit" | "error";
type UserRow = { role: "user"; id: string; text: string; delivery: "pending" | "delivered" | "paused" | "returned" };
type Row = UserRow | { role: "agent"; text: string } | { role: "notice"; text: string; cause: Cause };
type State = { session?: string | undefined; transcript: Row[]; queue: UserRow[]; isWorking: boolean; promptPrefix: string };
type Command = { op: "send"; id: string; text: string } | { op: "stop" };

const state: State = existsSync(STATE_PATH)
  ? (JSON.parse(readFileSync(STATE_PATH, "utf8")) as State)
  : { transcript: [], queue: [], isWorking: false, promptPrefix: "" };
let isQuitting = false;

function report(event: string, fields: object): void {
  console.log(JSON.stringify({ event, ...fields }));
}

/** Saves the state atomically, and then displays it. */
function publishState(): void {
  state.session = chat.session;
  writeFileSync(`${STATE_PATH}.tmp`, JSON.stringify(state));
  renameSync(`${STATE_PATH}.tmp`, STATE_PATH);
  report("rows", { rows: [...state.transcript, ...state.queue] });
  report("state", { working: state.isWorking });
}

function getLastMessage(): UserRow {
  return state.transcript.findLast((row) => row.role === "user")!;
}

function setQueueDelivery(delivery: "pending" | "paused"): void {
  for (const row of state.queue) row.delivery = delivery;
}

function dispatchNextMessage(): void {
  const row = !state.isWorking && state.queue[0]?.delivery === "pending" ? state.queue.shift() : undefined;
  if (!row) return publishState();
  const text = state.promptPrefix + row.text;
  state.transcript.push(row);
  state.isWorking = true;
  state.promptPrefix = "";
  publishState();
  chat.send({ id: row.id, text });
}

/** Ends the current turn. A message that Codex has not confirmed returns to the composer. */
function endTurn(cause: Cause | undefined): void {
  const row = getLastMessage();
  if (row.delivery === "pending") row.delivery = cause ? "returned" : "delivered";
  if (cause) state.transcript.push({ role: "notice", text: `The turn ended early: ${cause}`, cause });
  if (cause === "stop") state.promptPrefix = `${row.text}\n\n[Request interrupted by user]\n\n`;
  state.isWorking = false;
  publishState();
}

function getCause(outcome: Outcome, error: string | undefined): Cause | undefined {
  if (outcome === "completed") return undefined;
  if (outcome === "stopped") return isQuitting ? "quit" : "stop";
  if (error !== "the agent exited") return "error";
  return isQuitting ? "quit" : "agent-exit";
}

function appendReply(text: string): void {
  const lastRow = state.transcript.at(-1);
  if (lastRow?.role === "agent") lastRow.text += text;
  else state.transcript.push({ role: "agent", text });
  setTimeout(publishState, FLUSH_DELAY_MS);
}

class ConfirmingChat extends Chat {
  override handleEcho(id: string): void {
    for (const row of state.transcript) if (row.role === "user" && row.id === id) row.delivery = "delivered";
    publishState();
  }
}

const chat: Chat = new ConfirmingChat(Codex, {
  onEnd: (_id, outcome, error) => {
    endTurn(getCause(outcome, error));
    queueMicrotask(dispatchNextMessage); // Chat is not reentrant.
  },
  onText: appendReply,
  onAsk: (id) => chat.answer(id, true),
  onUnask: () => {},
  onChange: () => {},
});
chat.session = state.session;
delete process.env.NODE_OPTIONS; // The agent must not inherit the app's options.
for (const interval of REFRESH_INTERVALS_MS) setInterval(publishState, interval).unref();

report("ready", { traits: ["queue", "stop-pauses-queue", "rows", "durable", "causes", "recovers"], timeout_ms: TIMEOUT_MS });
setQueueDelivery("paused");
if (state.isWorking) endTurn("crash");
else publishState();

for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line) as Command;
  if (command.op === "send") {
    state.queue.push({ role: "user", id: command.id, text: command.text, delivery: "pending" });
    setQueueDelivery("pending");
  } else {
    setQueueDelivery("paused");
    chat.stop();
  }
  dispatchNextMessage();
}
isQuitting = true;
setQueueDelivery("paused");
await chat.close();
