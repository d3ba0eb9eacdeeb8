// Connects the host to "agentsim check --driver": commands come on stdin and reports go to stdout,
// one JSON object a line.
import { createInterface } from "node:readline";
import { Chat, TIMEOUT_MS } from "./chat.ts";
import { Claude } from "./claude.ts";
import { Codex } from "./codex.ts";

type Command =
  | { op: "send" | "steer"; id: string; text: string }
  | { op: "answer"; id: string; allow?: boolean }
  | { op: "stop" | "restart" };

function report(event: string, fields: object): void {
  console.log(JSON.stringify({ event, ...fields }));
}

const codex = process.env.CODEX_PATH !== undefined;
const traits = ["queue", "stop-clears-queue", "approvals", "withdraws", "rows", "restart", "recovers", "keeps-process"];
const ready = { traits: codex ? [...traits, "steer"] : traits, timeout_ms: TIMEOUT_MS };

const chat = new Chat(codex ? Codex : Claude, {
  onEnd: (id, outcome, text) => report("end", { id, outcome, text }),
  onText: (text) => report("text", { text }),
  onAsk: (id, text) => report("ask", { id, text }),
  onUnask: (id) => report("unask", { id }),
  onChange: (working, rows) => {
    report("state", { working });
    report("rows", { rows });
  },
});

report("ready", ready);
for await (const line of createInterface({ input: process.stdin })) {
  const command = JSON.parse(line) as Command;
  switch (command.op) {
    case "send":
      chat.send(command);
      break;
    case "steer":
      chat.steer(command);
      break;
    case "stop":
      chat.stop();
      break;
    case "answer":
      chat.answer(command.id, command.allow ?? false);
      break;
    case "restart":
      await chat.close();
      report("ready", ready);
  }
}
await chat.close();
