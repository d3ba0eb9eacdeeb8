/** The number of trailing lines that a panel renders until the user expands it. */
const TAIL_LINE_COUNT = 60;

/** The lines of every panel at one step. seekToStep applies or reverts the edits up to the target step. */
class TraceCursor {
  /** @param {Trace} trace */
  constructor(trace) {
    this.steps = trace.steps;
    this.stepNumber = 0;
    /** @type {Line[][]} */
    this.lines = trace.panels.map(() => []);
  }

  /** @param {number} step */
  seekToStep(step) {
    for (; this.stepNumber < step; this.stepNumber++) {
      for (const edit of this.steps[this.stepNumber]?.edits ?? []) edit.deletedLines = this.replaceLines(edit, edit.drop, edit.lines);
    }
    for (; this.stepNumber > step; this.stepNumber--) {
      for (const edit of (this.steps[this.stepNumber - 1]?.edits ?? []).toReversed())
        this.replaceLines(edit, edit.lines.length, edit.deletedLines ?? []);
    }
  }

  /** @param {Edit} edit @param {number} deleteCount @param {Line[]} newLines */
  replaceLines(edit, deleteCount, newLines) {
    const lines = this.lines[edit.panel] ?? [];
    const tail = lines.splice(edit.at);
    for (const line of newLines.concat(tail.slice(deleteCount))) lines.push(line);
    return tail.slice(0, deleteCount);
  }
}

/**
 * Creates the view of one run: the diagram, and the panels of each lane at the selected step.
 * @param {Trace} trace @param {Cell} cell @param {boolean} hasMatrix @param {number} initialStep the initial step, or 0 for the default
 * @param {(step: number) => void} onStepChange
 * @returns {View}
 */
function createTraceView(trace, cell, hasMatrix, initialStep, onStepChange) {
  const { steps, violation } = trace;
  const cursor = new TraceCursor(trace);
  const diagram = new Diagram(trace, goToStep);
  const cards = createElement("div", "cards");
  const wire = createElement("section", "card wire");
  const position = createElement("span", "position");
  const slider = Object.assign(createElement("input"), { type: "range", min: "1", max: String(steps.length), ariaLabel: "Step" });
  slider.oninput = () => goToStep(slider.valueAsNumber);

  /** @param {number} stepNumber */
  function goToStep(stepNumber) {
    stepNumber = Math.min(Math.max(stepNumber, 1), steps.length);
    cursor.seekToStep(stepNumber);
    diagram.selectStep(stepNumber);
    slider.valueAsNumber = stepNumber;
    position.textContent = `Step ${stepNumber} of ${steps.length}`;
    cards.replaceChildren(...trace.lanes.flatMap((lane) => createLaneCard(trace, cursor, lane)));
    for (const list of cards.querySelectorAll(".scrollable")) list.scrollTop = list.scrollHeight;
    wire.replaceChildren(...createWireCard(trace, stepNumber));
    onStepChange(stepNumber);
  }

  /** Selects the nearest input or fault. @param {number} direction 1 for the next, -1 for the previous */
  function skipToAction(direction) {
    let stepNumber = cursor.stepNumber + direction;
    while (steps[stepNumber - 1]?.kind === "work" && !steps[stepNumber - 1]?.faults) stepNumber += direction;
    goToStep(stepNumber);
  }

  /** @type {[keys: string[], label: string, action: () => void][]} */
  const controls = [
    [["Home"], "First", () => goToStep(1)],
    [["ArrowLeft", "p"], "← Action", () => skipToAction(-1)],
    [["ArrowUp", "k"], "↑ Step", () => goToStep(cursor.stepNumber - 1)],
    [["ArrowDown", "j"], "↓ Step", () => goToStep(cursor.stepNumber + 1)],
    [["ArrowRight", "n"], "→ Action", () => skipToAction(1)],
    [["End"], "Last", () => goToStep(steps.length)],
  ];
  const buttons = controls.map(([keys, label, action]) =>
    Object.assign(createElement("button", "", label), { onclick: action, title: `Key: ${keys.join(" or ")}` }),
  );
  const header = createHeader(cell.verdict, trace.name);
  if (hasMatrix) header.prepend(createLink("#", "← All cells"));
  const source = createElement(
    "details",
    "source",
    createElement("summary", "", "Scenario"),
    createElement("pre", "", trace.command && `$ ${trace.command}\n\n`, trace.source),
  );
  if (trace.source) header.append(source);
  const finalChecksIndex = steps.findIndex((step) => step.kind === "closing");
  return {
    nodes: [
      header,
      ...(violation ? [createElement("p", "violation", createElement("b", "", violation.invariant), " ", violation.message)] : []),
      createElement(
        "main",
        "trace",
        createElement("section", "card run", diagram.node, createElement("nav", "", ...buttons, slider, position)),
        createElement("aside", "", cards, wire),
      ),
    ],
    onMount: () => goToStep(initialStep || (violation || finalChecksIndex < 0 ? steps.length : finalChecksIndex)),
    handleKey(key) {
      const action = controls.find(([keys]) => keys.includes(key))?.[2];
      action?.();
      return action !== undefined;
    },
  };
}

/** @param {Trace} trace @param {TraceCursor} cursor @param {string} lane */
function createLaneCard(trace, cursor, lane) {
  const lifetimes = trace.lives.filter((lifetime) => lifetime.lane === lane);
  const isRunning =
    lifetimes.length === 0 || lifetimes.some((lifetime) => lifetime.from <= cursor.stepNumber && (lifetime.to || Infinity) > cursor.stepNumber);
  const changed = new Set(trace.steps[cursor.stepNumber - 1]?.edits?.flatMap((edit) => edit.lines));
  /** @type {{title: string, lines: Line[]}[]} */
  const panels = [];
  trace.panels.forEach((panel, index) => {
    if (panel.lane !== lane) return;
    const [lines, previous] = [cursor.lines[index] ?? [], panels.at(-1)];
    if (panel.title === "" && previous) previous.lines = previous.lines.concat(lines);
    else panels.push({ title: panel.title, lines });
  });
  const [main, ...rest] = panels;
  if (!main) return [];
  const isChat = main.title === "Chat";
  const list = createElement(
    "div",
    `scrollable ${isChat ? "chat" : "log"}`,
    ...main.lines.slice(-TAIL_LINE_COUNT).map((line) => createLineNode(line, changed)),
  );
  if (main.lines.length > TAIL_LINE_COUNT) {
    const expandButton = createElement("button", "", `Show ${main.lines.length - TAIL_LINE_COUNT} earlier lines`);
    expandButton.onclick = () => list.replaceChildren(createFragment(main.lines.map((line) => createLineNode(line, changed))));
    list.prepend(expandButton);
  }
  const heading = createElement("h2", "", lane, createElement("span", "", main.title), isRunning ? "" : createElement("em", "", "not running"));
  const footers = rest.map(({ title, lines }) =>
    createElement("div", "panel", createElement("h3", "", title), createElement("div", "", ...lines.map((line) => createLineNode(line, changed)))),
  );
  const card = createElement("section", `card ${isChat ? "client-card" : "log-card"}`, heading, list, ...footers);
  card.dataset["lane"] = lane;
  return [card];
}

/** @param {Line} line @param {Set<Line>} changed */
function createLineNode(line, changed) {
  return createElement(
    "div",
    `line ${line.style ?? "plain"} ${changed.has(line) ? "changed" : ""}`,
    createElement("span", "", line.text),
    line.note ? createElement("small", "", line.note) : "",
  );
}

/** @param {Trace} trace @param {number} stepNumber */
function createWireCard(trace, stepNumber) {
  const step = trace.steps[stepNumber - 1];
  const frames = trace.messages
    .filter((message) => message.sent === stepNumber || message.got === stepNumber)
    .map((message) => {
      const deliveryStatus =
        message.got === 0
          ? "never delivered"
          : message.sent === message.got
            ? ""
            : message.got === stepNumber
              ? `sent in step ${message.sent}`
              : `arrives in step ${message.got}`;
      return createElement(
        "div",
        "frame",
        createElement("h3", "", `${message.from} → ${message.to}: ${message.label}`, createElement("small", "", deliveryStatus)),
        createElement("pre", "", message.raw),
      );
    });
  const details = [step && formatTime(step), step?.line && `line ${step.line}`, ...(step?.faults ?? []).map((fault) => `fault: ${fault}`)];
  return [
    createElement("h2", "", `${step?.lane ?? ""} ${step?.title}`, createElement("span", "", details.filter(Boolean).join(" · "))),
    createElement(
      "div",
      "scrollable",
      ...(frames.length > 0 ? frames : [createElement("p", "placeholder", "No frame is sent or received in this step.")]),
    ),
  ];
}
