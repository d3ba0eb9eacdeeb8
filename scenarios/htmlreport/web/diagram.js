"use strict";

const ROW_HEIGHT = 30;
const GUTTER_WIDTH = 84;
const MIN_LANE_WIDTH = 150;
const OVERSCAN_ROW_COUNT = 8;

/** The sequence diagram. It renders only the visible rows, so the number of DOM nodes is independent of the trace's length. */
class Diagram {
  /** @param {Trace} trace @param {(step: number) => void} onSelect */
  constructor(trace, onSelect) {
    this.trace = trace;
    this.selectedStep = 1;
    this.laneWidth = MIN_LANE_WIDTH;
    this.laneHeaders = createElement("div", "lane-headers", ...trace.lanes.map((lane) => createElement("div", "", createElement("span", "", lane))));
    this.canvas = createElement("div", "canvas");
    this.canvas.style.height = `${(trace.steps.length + (trace.violation ? 2 : 0.5)) * ROW_HEIGHT}px`;
    this.node = createElement("div", "diagram", this.laneHeaders, this.canvas);
    this.node.onscroll = () => this.render();
    this.canvas.onclick = (event) => onSelect(Math.ceil((event.clientY - this.canvas.getBoundingClientRect().top) / ROW_HEIGHT));
    new ResizeObserver(() => this.render()).observe(this.node);
  }

  /** @param {number} step */
  selectStep(step) {
    this.selectedStep = step;
    const viewportHeight = this.node.clientHeight - this.laneHeaders.offsetHeight;
    const margin = Math.min(3 * ROW_HEIGHT, viewportHeight / 3);
    this.node.scrollTop = Math.max(Math.min(this.node.scrollTop, (step - 1) * ROW_HEIGHT - margin), step * ROW_HEIGHT + margin - viewportHeight);
    this.render();
  }

  /** @param {string} lane */
  getLaneX(lane) {
    return GUTTER_WIDTH + (this.trace.lanes.indexOf(lane) + 0.5) * this.laneWidth;
  }

  render() {
    const { steps, lanes, violation } = this.trace;
    this.laneWidth = Math.max(Math.floor((this.node.clientWidth - GUTTER_WIDTH) / lanes.length), MIN_LANE_WIDTH);
    this.laneHeaders.style.width = this.canvas.style.width = `${GUTTER_WIDTH + lanes.length * this.laneWidth}px`;
    const first = Math.max(Math.floor(this.node.scrollTop / ROW_HEIGHT) - OVERSCAN_ROW_COUNT, 1);
    const last = Math.min(Math.ceil((this.node.scrollTop + this.node.clientHeight) / ROW_HEIGHT) + OVERSCAN_ROW_COUNT, steps.length);
    const rows = steps.slice(first - 1, last).map((step, i) => this.renderRow(step, first + i));
    this.canvas.replaceChildren(...rows);
    if (violation && last === steps.length) {
      const marker = createElement(
        "div",
        "violation-marker",
        createElement("b", "", `✕ ${violation.invariant}`),
        " ",
        violation.message.split("\n")[0] ?? "",
      );
      marker.style.top = `${steps.length * ROW_HEIGHT + 6}px`;
      this.canvas.append(marker);
    }
    const widths = rows.map((row) => row.lastElementChild?.getBoundingClientRect().width ?? 0);
    this.canvas.append(this.renderLines(first, last, widths));
  }

  /** @param {Step} step @param {number} stepNumber */
  renderRow(step, stepNumber) {
    const faults = step.faults ?? [];
    const title = step.kind === "work" ? step.title.replace(/^(gets .*) from \S+$/, "$1") : step.title;
    const chip = createElement("span", `chip ${step.lane ? "on-lane" : "all-lanes"} ${step.kind}`, createElement("span", "", title));
    chip.title = [step.title, ...faults].join("\n");
    if (faults.length > 0) {
      const extraFaults = faults.filter((fault) => !title.includes(fault));
      chip.classList.add("fault");
      chip.append(...extraFaults.map((fault) => createElement("b", "", `with ${fault}`)));
    }
    if (step.lane) {
      const maxHalfWidth = Math.min(this.getLaneX(step.lane) - GUTTER_WIDTH, this.canvas.offsetWidth - this.getLaneX(step.lane));
      chip.style.left = `${this.getLaneX(step.lane)}px`;
      chip.style.maxWidth = `${faults.length > 0 ? 2 * maxHalfWidth : this.laneWidth - 12}px`;
    }
    const timeChanged = stepNumber === 1 || step.at !== this.trace.steps[stepNumber - 2]?.at;
    const row = createElement(
      "div",
      stepNumber === this.selectedStep ? "row selected" : "row",
      createElement("i", "", String(stepNumber)),
      createElement("time", "", timeChanged ? formatTime(step) : ""),
      chip,
    );
    row.style.top = `${(stepNumber - 1) * ROW_HEIGHT}px`;
    return row;
  }

  /**
   * Renders lifelines and messages. An arrow runs from the sending step to the receiving step, so
   * messages that are in flight concurrently cross in the diagram.
   * @param {number} first @param {number} last @param {number[]} widths the widths of the visible chips, in pixels
   */
  renderLines(first, last, widths) {
    const { steps, lanes, lives, messages } = this.trace;
    const image = createSVGElement("svg", { height: (last - first + 1) * ROW_HEIGHT, width: "100%", style: `top:${(first - 1) * ROW_HEIGHT}px` });
    const getStepY = (/** @type {number} */ stepNumber) => (Math.min(Math.max(stepNumber, first - 40), last + 40) - first + 0.5) * ROW_HEIGHT;
    const getChipOffset = (/** @type {string} */ lane, /** @type {number} */ stepNumber) =>
      steps[stepNumber - 1]?.lane === lane ? (widths[stepNumber - first] ?? 0) / 2 : 2;
    const addPath = (/** @type {string} */ kind, /** @type {string} */ d) => image.appendChild(createSVGElement("path", { class: kind, d }));
    const addCross = (/** @type {string} */ kind, /** @type {number} */ centerX, /** @type {number} */ centerY) =>
      addPath(kind, `M${centerX - 4} ${centerY - 4}l8 8m0 -8l-8 8`);

    for (const lane of lanes) {
      addPath(lives.some((lifetime) => lifetime.lane === lane) ? "stopped" : "running", `M${this.getLaneX(lane)} 0V${getStepY(last + 0.5)}`);
    }
    for (const { lane, from, to } of lives.filter((lifetime) => lifetime.from <= last && (lifetime.to || last) >= first)) {
      addPath("running", `M${this.getLaneX(lane)} ${getStepY(from)}V${getStepY(to ? to + 0.6 : last + 0.5)}`);
      if (to) addCross("exit-marker", this.getLaneX(lane), getStepY(to + 0.6));
    }
    for (const message of messages) {
      if (message.sent > last) break;
      if ((message.got || message.sent) < first) continue;
      const direction = Math.sign(this.getLaneX(message.to) - this.getLaneX(message.from));
      const kind = `message ${message.sent === this.selectedStep || message.got === this.selectedStep ? "current" : ""}`;
      const [x1, y1] = [this.getLaneX(message.from) + direction * getChipOffset(message.from, message.sent), getStepY(message.sent) + 4];
      if (message.got === 0) {
        addPath(`${kind} lost`, `M${x1} ${y1}l${direction * 22} 8`);
        image
          .appendChild(createSVGElement("text", { x: x1 + direction * 26, y: y1 + 13, "text-anchor": direction > 0 ? "start" : "end" }))
          .append("undelivered");
        continue;
      }
      const [x2, y2] = [
        this.getLaneX(message.to) - direction * (getChipOffset(message.to, message.got) + 1),
        getStepY(message.got) + (message.got === message.sent ? 4 : -4),
      ];
      const controlOffset = direction * Math.max(Math.abs(x2 - x1) / 2, 14);
      addPath(
        kind,
        `M${x1} ${y1}C${x1 + controlOffset} ${y1} ${x2 - controlOffset} ${y2} ${x2} ${y2}m${-direction * 5} -3.5l${direction * 5} 3.5l${-direction * 5} 3.5`,
      );
    }
    return image;
  }
}

/** @param {Step} step */
function formatTime(step) {
  return `${Number(((step.at ?? 0) / 1e9).toFixed(2))}s`;
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function createSVGElement(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}
