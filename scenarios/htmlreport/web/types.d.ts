// The JSON forms of the Go package's types.

type Verdict = "passed" | "failed" | "inconclusive";

interface Page { title: string; verdict: Verdict; summary: string; cells: Cell[]; across: string; notChecked: string[] }
interface Cell { name: string; row?: string; column?: string; verdict: Verdict; detail: string; see?: number }

interface Trace {
  name: string;
  lanes: string[];
  source: string;
  command: string;
  violation?: { invariant: string; message: string };
  steps: Step[];
  messages: Message[];
  lives: { lane: string; from: number; to: number }[];
  panels: { lane: string; title: string }[];
}

interface Step { at?: number; lane?: string; kind: string; title: string; line?: number; faults?: string[]; edits?: Edit[] }
interface Message { from: string; to: string; label: string; raw: string; sent: number; got: number }
interface Line { text: string; note?: string; style?: string }
interface Edit { panel: number; at: number; drop: number; lines: Line[]; deletedLines?: Line[] }

/** A View is the content of the page. onMount is called once nodes are in the document, and handleKey returns true if it consumed key. */
interface View { nodes: Node[]; onMount?: () => void; handleKey?: (key: string) => boolean }
