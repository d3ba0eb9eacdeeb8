// Usage: node sdk.mts CLAUDE [SESSION]. Runs a chat with the Claude Agent SDK. Reads one command per line
// ("prompt TEXT", "approve" or "cancel"), and prints the SDK's events.
import { createInterface } from "node:readline";
import { query, type Query, type SDKUserMessage } from "@anthropic-ai/claude-agent-sdk";

let approveTool: () => void = () => {};

async function* readMessages(): AsyncGenerator<SDKUserMessage> {
  for await (const line of createInterface({ input: process.stdin })) {
    if (line === "approve") approveTool();
    else if (line === "cancel") await chat.interrupt();
    else yield { type: "user", message: { role: "user", content: line.replace("prompt ", "") }, parent_tool_use_id: null };
  }
}

const chat: Query = query({
  prompt: readMessages(),
  options: {
    pathToClaudeCodeExecutable: process.argv[2],
    resume: process.argv[3] || undefined,
    includePartialMessages: true,
    permissionMode: "default",
    canUseTool: (_tool, input) =>
      new Promise((resolve) => {
        approveTool = () => resolve({ behavior: "allow", updatedInput: input });
        console.log("approval");
      }),
  },
});

for await (const message of chat) {
  if (message.type === "stream_event" && message.event.type === "content_block_delta" && message.event.delta.type === "text_delta") {
    console.log("text", message.event.delta.text);
  } else if (message.type === "result") {
    console.log("session", message.session_id);
    console.log("end", message.terminal_reason === "aborted_streaming" ? "cancelled" : message.is_error ? message.subtype : "ok");
  }
}
