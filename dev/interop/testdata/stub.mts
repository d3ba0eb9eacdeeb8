// A minimal Codex stub, used as the baseline in the benchmarks of the fakes.
import { createInterface } from "node:readline";

interface Request {
  id: number;
  method: string;
  params: { threadId: string; input: { text: string }[] };
}

const writeFrame = (frame: object): boolean => process.stdout.write(JSON.stringify(frame) + "\n");
const id = "01a2d53c-83f3-7931-b444-aa7a3c51668d";

createInterface({ input: process.stdin }).on("line", (line: string) => {
  const request: Request = JSON.parse(line);
  writeFrame({ id: request.id, result: { thread: { id } } });
  if (request.method !== "turn/start") return;
  for (const delta of request.params.input[0].text.split(" ").slice(1)) {
    writeFrame({ method: "item/agentMessage/delta", params: { threadId: id, turnId: id, itemId: "msg_1", delta }, emittedAtMs: Date.now() });
  }
  writeFrame({ method: "turn/completed", params: { threadId: id } });
});
