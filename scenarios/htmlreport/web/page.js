/**
 * Creates an element. Strings in children become text nodes, so they are never parsed as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} [classes] @param {(Node | string)[]} children
 */
function createElement(tag, classes, ...children) {
  const node = document.createElement(tag);
  if (classes) node.className = classes;
  node.append(...children.filter((child) => child !== ""));
  return node;
}

/** Wraps nodes in a fragment, since spreading a long array exceeds the argument limit. @param {Node[]} nodes */
function createFragment(nodes) {
  const result = new DocumentFragment();
  for (const node of nodes) result.append(node);
  return result;
}

/** @param {string} href @param {(Node | string)[]} children */
function createLink(href, ...children) {
  return Object.assign(createElement("a", "", ...children), { href });
}

/** @param {Verdict} verdict @param {string} title */
function createHeader(verdict, title) {
  return createElement("header", "", createElement("span", `verdict ${verdict}`, verdict), createElement("h1", "", title));
}

/** The encoded trace of each cell, by cell index. Index -1 is the page's data. */
const blobs = new Map([...document.querySelectorAll("template")].map((blob) => [Number(blob.dataset["cell"]), blob.content.textContent]));

/** @param {number} cell */
function decodeBlob(cell) {
  const text = atob(blobs.get(cell) ?? "");
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @typedef {Cell & {index: number}} IndexedCell */

/** Returns the URL fragment of the trace of cell, or undefined if it has no trace. @param {IndexedCell} cell */
function getTraceURL(cell) {
  const index = cell.see ?? cell.index;
  return blobs.has(index) ? `#${index}` : undefined;
}

/** @param {string} title @param {Node[]} items */
function createListCard(title, items) {
  return items.length > 0
    ? [
        createElement(
          "section",
          "card",
          createElement("h2", "", title, createElement("span", "", String(items.length))),
          createElement("div", "cells", createFragment(items)),
        ),
      ]
    : [];
}

/** @param {string} title @param {IndexedCell[]} cells */
function createCellList(title, cells) {
  const items = cells.map((cell) => {
    const parts = [
      createElement("span", `verdict ${cell.verdict}`, cell.verdict),
      createElement("code", "", cell.name),
      createElement("span", "", cell.detail),
    ];
    const url = getTraceURL(cell);
    return url ? createLink(url, ...parts) : createElement("div", "", ...parts);
  });
  return createListCard(title, items);
}

/** Renders one matrix position, with the worst verdict among cells. @param {IndexedCell[]} cells @param {(cells: IndexedCell[]) => void} showCells */
function createMatrixButton(cells, showCells) {
  const failed = cells.filter((cell) => cell.verdict === "failed");
  const inconclusive = cells.filter((cell) => cell.verdict === "inconclusive");
  const [verdict, symbol, worst] =
    failed.length > 0 ? ["failed", "✕", failed] : inconclusive.length > 0 ? ["inconclusive", "?", inconclusive] : ["passed", "✓", cells];
  const button = createElement("button", verdict, `${symbol} ${worst.length}`);
  button.title = `${worst.length} of ${cells.length} ${verdict}`;
  const url = worst.length === 1 && worst[0] && getTraceURL(worst[0]);
  button.onclick = () => (url ? (location.hash = url) : showCells(cells));
  return button;
}

/** @param {IndexedCell[]} cells @param {string} columnAxis */
function createMatrix(cells, columnAxis) {
  const dialog = Object.assign(createElement("dialog"), { onclick: () => dialog.close() });
  const showCells = (/** @type {IndexedCell[]} */ cellGroup) => {
    dialog.replaceChildren(...createCellList(`${cellGroup[0]?.row}, ${columnAxis}: ${cellGroup[0]?.column}`, cellGroup));
    dialog.showModal();
  };
  const columns = [...new Set(cells.map((cell) => cell.column ?? ""))];
  const rows = [...Map.groupBy(cells, (cell) => cell.row ?? "")].map(([story, row]) => {
    const byColumn = Map.groupBy(row, (cell) => cell.column ?? "");
    const tableCells = columns
      .map((column) => byColumn.get(column))
      .map((cellGroup) => createElement("td", "", cellGroup ? createMatrixButton(cellGroup, showCells) : ""));
    return createElement("tr", "", createElement("th", "", story.replaceAll(",", ", ")), ...tableCells);
  });
  const head = createElement(
    "tr",
    "",
    createElement("th", "", `story ↓  ${columnAxis} →`),
    ...columns.map((column) => createElement("th", "", createElement("span", "", column))),
  );
  const table = createElement("table", "", createElement("thead", "", head), createElement("tbody", "", createFragment(rows)));
  const title = createElement("h2", "", "Matrix", createElement("span", "", `cells for each story and ${columnAxis}`));
  return cells.length > 0 ? [createElement("section", "card", title, createElement("div", "matrix", table)), dialog] : [];
}

/** @param {Page} page @returns {View} */
function createMatrixView(page) {
  const cells = page.cells.map((cell, index) => ({ ...cell, index }));
  const listed = cells.filter((cell) => cell.see === undefined);
  const header = createHeader(page.verdict, page.title);
  header.append(createElement("span", "summary", page.summary));
  return {
    nodes: [
      header,
      createElement(
        "main",
        "sweep",
        ...createCellList(
          "Failures",
          listed.filter((cell) => cell.verdict === "failed"),
        ),
        ...createMatrix(
          cells.filter((cell) => cell.row),
          page.across,
        ),
        ...createCellList(
          "Inconclusive",
          listed.filter((cell) => cell.verdict === "inconclusive"),
        ),
        ...createCellList(
          "Passed",
          cells.filter((cell) => cell.verdict === "passed" && !cell.row),
        ),
        ...createListCard(
          "Not checked",
          page.notChecked.map((text) => createElement("p", "", text)),
        ),
      ),
    ],
  };
}

/** Returns the view for the URL fragment, whose format is #CELL/STEP. @param {Page} page @returns {Promise<View>} */
async function resolveView(page) {
  const isSingleTrace = page.cells.length === 1 && blobs.has(0);
  const [index = isSingleTrace ? 0 : NaN, step = 0] = location.hash.match(/\d+/g)?.map(Number) ?? [];
  const cell = page.cells[index];
  if (!cell || !blobs.has(index)) return createMatrixView(page);
  let timeoutID = 0;
  return createTraceView(await decodeBlob(index), cell, !isSingleTrace, step, (stepNumber) => {
    clearTimeout(timeoutID); // Browsers rate-limit history.replaceState.
    const previousHash = location.hash;
    timeoutID = setTimeout(() => previousHash === location.hash && history.replaceState(null, "", `#${index}/${stepNumber}`), 300);
  });
}

decodeBlob(-1).then((/** @type {Page} */ page) => {
  let navigationCount = 0;
  async function renderView() {
    const navigationID = ++navigationCount;
    const view = await resolveView(page);
    if (navigationID !== navigationCount) return; // A later navigation started while the trace was being decoded.
    document.body.replaceChildren(...view.nodes);
    view.onMount?.();
    document.onkeydown = (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (view.handleKey?.(event.key)) event.preventDefault();
      else if (event.key === "Escape" && view.handleKey && page.cells.length > 1) location.hash = "";
    };
  }
  window.onhashchange = renderView;
  return renderView();
});
