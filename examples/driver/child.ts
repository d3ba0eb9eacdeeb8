// A child process that speaks JSON lines.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";

/** How long a descendant of the child may keep its output open after it has exited. */
const DRAIN_TIMEOUT_MS = 500;

export class Child {
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #closed: Promise<void>;

  /** Calls onExit once, after the last frame. */
  constructor(command: string, args: string[], onFrame: (frame: unknown) => void, onExit: () => void) {
    const child = (this.#process = spawn(command, args));
    let pending = "";
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = chunk.split("\n");
      lines[0] = pending + lines[0];
      pending = lines.pop() ?? "";
      for (const line of lines) if (line.startsWith("{")) onFrame(JSON.parse(line));
    });
    child.stderr.resume();
    child.stdin.on("error", () => this.kill());
    child.on("error", () => this.kill());
    child.on("exit", () => setTimeout(() => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy()), DRAIN_TIMEOUT_MS).unref());
    this.#closed = new Promise<void>((resolve) => child.on("close", () => resolve())).then(onExit);
  }

  write(frame: object): void {
    this.#process.stdin.write(JSON.stringify(frame) + "\n");
  }

  kill(): void {
    this.#process.kill("SIGKILL");
  }

  async quit(timeoutMs: number): Promise<void> {
    this.#process.kill("SIGTERM");
    const timer = setTimeout(() => this.kill(), timeoutMs);
    await this.#closed;
    clearTimeout(timer);
  }
}
