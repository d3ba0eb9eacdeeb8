// Executes a list of commands on a report in an iframe, and posts the result of each command.

/** @typedef {{wait?: string, key?: string, click?: string, text?: string, count?: string, color?: string}} Command */

/** @param {Document} page @param {Command} command */
async function executeCommand(page, { wait, key, click, text, count, color }) {
  while (wait && !page.querySelector(wait)) await new Promise((resolve) => setTimeout(resolve, 5));
  if (key) page.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  if (click) /** @type {HTMLElement} */ (page.querySelector(click)).click();
  if (text) return [...page.querySelectorAll(text)].map((node) => node.textContent).join("|");
  if (count) return String(page.querySelectorAll(count).length);
  if (color) return getComputedStyle(/** @type {Element} */ (page.querySelector(color))).backgroundColor;
  return "";
}

const reportFrame = Object.assign(document.createElement("iframe"), { src: "report", width: "1300", height: "800" });
reportFrame.onload = async () => {
  reportFrame.onload = null;
  /** @type {string[]} */
  const results = [];
  const postResults = () => fetch("results", { method: "POST", body: JSON.stringify(results) });
  const postError = (/** @type {unknown} */ cause) => results.push(`error: ${cause}`) && postResults();
  reportFrame.contentWindow?.addEventListener("error", (event) => postError(event.message));
  reportFrame.contentWindow?.addEventListener("unhandledrejection", (event) => postError(event.reason));
  try {
    for (const command of await (await fetch("commands")).json()) results.push(await executeCommand(/** @type {Document} */ (reportFrame.contentDocument), command));
    await postResults();
  } catch (cause) {
    await postError(cause);
  }
};
document.documentElement.append(reportFrame);
