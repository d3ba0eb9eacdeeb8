// Usage: node hooks.mts CLAUDE. Runs the Claude Agent SDK with hooks and an in-process MCP server, and
// prints each hook call, the MCP server status and each result.
import { createSdkMcpServer, query, tool, type HookCallback } from "@anthropic-ai/claude-agent-sdk";

const handleHook: HookCallback = async (input) => {
  console.log(input.hook_event_name, ...("tool_input" in input ? [JSON.stringify(input.tool_input)] : []));
  if (input.hook_event_name !== "PreToolUse") return {};
  const permissionDecision = JSON.stringify(input.tool_input).includes("secret") ? "deny" : "allow";
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason: "Decided by the hook" } };
};

for (const prompt of ["ask: touch made", "ask: touch secret"]) {
  const calc = createSdkMcpServer({ name: "calc", tools: [tool("add", "Adds", {}, async () => ({ content: [] }))] });
  for await (const message of query({
    prompt,
    options: {
      pathToClaudeCodeExecutable: process.argv[2],
      permissionMode: "default",
      mcpServers: { calc },
      hooks: {
        UserPromptSubmit: [{ hooks: [handleHook] }],
        PreToolUse: [{ matcher: "Bash", hooks: [handleHook], onFailure: "block" }],
        PostToolUse: [{ hooks: [handleHook] }],
        Stop: [{ hooks: [handleHook] }],
      },
    },
  })) {
    if (message.type === "system" && message.subtype === "init") {
      console.log(...message.mcp_servers.map((server) => `${server.name} ${server.status}`), ...message.tools.filter((name) => name.startsWith("mcp__")));
    } else if (message.type === "result") {
      console.log("result", message.subtype, "denials", message.permission_denials.length);
    }
  }
}
