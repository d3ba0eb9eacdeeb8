// A driver for @anthropic-ai/claude-agent-sdk: one query() with streaming input, one message at a time.
import { randomUUID, type UUID } from "node:crypto";
import { EventEmitter, on } from "node:events";
import { createInterface } from "node:readline";
import { query, type PermissionResult, type SDKUserMessage } from "@anthropic-ai/claude-agent-sdk";

type Command = { op: "send" | "stop" | "answer"; id: string; text: string; allow?: boolean };

const writeReport = (event: string, fields: object): void => console.log(JSON.stringify({ event, ...fields }));
const inbox = new EventEmitter<{ message: [SDKUserMessage] }>();
const messages = on(inbox, "message");
const pendingApprovals = new Map<string, (allow: boolean) => void>();
let activeMessage: { id: string; uuid: UUID; stopped?: boolean } | undefined;

function endMessage(outcome: string, text?: string): void {
  if (activeMessage) writeReport("end", { id: activeMessage.id, outcome, text });
  activeMessage = undefined;
}

const session = query({
  prompt: (async function* () {
    for await (const [message] of messages) yield message as SDKUserMessage;
  })(),
  options: {
    pathToClaudeCodeExecutable: process.env.CLAUDE_CODE_EXECUTABLE,
    canUseTool: (tool, updatedInput, { signal, toolUseID: id }) =>
      new Promise<PermissionResult>((resolve) => {
        pendingApprovals.set(id, (allow) => resolve(allow ? { behavior: "allow", updatedInput } : { behavior: "deny", message: "Declined" }));
        signal.addEventListener("abort", () => writeReport("unask", { id }));
        writeReport("ask", { id, text: tool });
      }),
  },
});
const interruptTurn = (): void => void session.interrupt().catch(() => {}); // The loop below reports an agent that has exited.

createInterface({ input: process.stdin }).on("line", (line) => {
  const { op, id, text, allow } = JSON.parse(line) as Command;
  if (op === "answer") pendingApprovals.get(id)?.(allow ?? false);
  if (op === "stop" && activeMessage) {
    activeMessage.stopped = true;
    interruptTurn();
  }
  if (op === "send") {
    activeMessage = { id, uuid: randomUUID() };
    inbox.emit("message", { type: "user", uuid: activeMessage.uuid, message: { role: "user", content: text }, parent_tool_use_id: null });
  }
});
writeReport("ready", { traits: ["approvals", "withdraws"] });

try {
  for await (const message of session) {
    // The agent ignores an interrupt that arrives before the turn starts, so resend it on "init".
    if (message.type === "system" && message.subtype === "init" && activeMessage?.stopped) interruptTurn();
    if (message.type === "assistant") for (const block of message.message.content) if (block.type === "text") writeReport("text", { text: block.text });
    if (message.type !== "result" || !activeMessage || !message.user_message_uuids?.includes(activeMessage.uuid)) continue;
    endMessage(message.terminal_reason?.startsWith("aborted") ? "stopped" : message.is_error ? "failed" : "completed");
  }
  endMessage("failed", "the session ended");
} catch (error) {
  endMessage("failed", String(error));
}
process.exit(1); // The SDK session has ended, and the driver does not declare the "recovers" trait.
