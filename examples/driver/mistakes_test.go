package driver_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck"
	"github.com/agentsim/agentsim/sim"
)

func TestMain(m *testing.M) {
	fakecodex.Program.MainIfInstalled()
	fakeclaude.Program.MainIfInstalled()
	os.Exit(m.Run())
}

// An edit replaces text that occurs once in a file of the host.
type edit struct{ file, old, new string }

// A plant is a mistake, the edits that make the host commit it, and a cell of the check that shows it.
type plant struct {
	mistake, agent, cell string
	edits                []edit
}

// The host kills an agent that does not stop, which masks most mistakes about Stop.
var disableKill = edit{"chat.ts", "() => agent.child.kill()", "() => {}"}

// A host may give up once its timeout has expired, so on a slow machine a short one would exempt these mistakes.
var longTimeout = edit{"chat.ts", "TIMEOUT_MS = 2000", "TIMEOUT_MS = 10_000"}

var plants = []plant{
	{blackbox.EarlyStopLost, "codex", "stop@response:turn/start", []edit{disableKill, {"codex.ts", "if (this.#execution?.stop) this.interrupt();", ""}}},
	{blackbox.FalseStopped, "codex", "slow-abort+stop", []edit{{"chat.ts", "agent.interrupt();", `agent.interrupt(); this.endMessage("stopped");`}}},
	{blackbox.StopWrongTurn, "codex", "warm-stop@echoes", []edit{
		disableKill, {"codex.ts", "this.#liveTurnID = params", "this.#liveTurnID ??= params"}, {"codex.ts", "this.#liveTurnID = undefined;", ""},
	}},
	{blackbox.StopShownAsFailure, "claude", "stop@replies", []edit{longTimeout, {"claude.ts", `startsWith("aborted")`, `startsWith("cancelled")`}}},
	{blackbox.WorkAfterStop, "claude", "queue-stop@replies", []edit{{"chat.ts", "this.#queue.splice(0)", "this.#queue.splice(0, 0)"}}},
	{blackbox.UnboundedWait, "claude", "ignore-interrupt+stop", []edit{disableKill}},
	{blackbox.StuckWorking, "claude", "exit@replies", []edit{{"chat.ts", `this.endMessage(this.#stopTimer ? "stopped" : "failed", error);`, ""}}},
	{blackbox.PrematureEnd, "codex", "retryable-error", []edit{
		longTimeout, {"codex.ts", "switch (method) {", `switch (method) { case "error": return this.#finishTurn({ id: "", status: "failed" });`},
	}},
	{blackbox.Misattributed, "claude", "foreign-result-first+send", []edit{{"claude.ts", " || !frame.user_message_uuids?.includes(execution.uuid)", ""}}},
	{blackbox.WrongOutcome, "claude", "failure", []edit{{"claude.ts", "return frame.is_error ?", `return frame.subtype !== "success" ?`}}},
	{blackbox.LostMessage, "codex", "steer-after-end", []edit{
		{"chat.ts", "this.#steers.push(message);", `this.screen.onEnd(message.id, "joined");`},
	}},
	{blackbox.DuplicateRun, "codex", "delay-start-response+timeout", []edit{
		{"codex.ts", "const execution = this.#execution;", `const execution = this.#execution, retry = setTimeout(() => this.#sendRequest("turn/start", this.#buildInput(message)), 2000);`},
		{"codex.ts", "if (execution !== this.#execution) return;", "clearTimeout(retry); if (execution !== this.#execution) return;"},
	}},
	{blackbox.DuplicateRow, "codex", "plain", []edit{
		{"codex.ts", "this.#chat.handleEcho(", `this.#chat.setRow(item.id, { role: "user", text: item.content[0].text }); this.#chat.handleEcho(`},
	}},
	{blackbox.DroppedLateItem, "codex", "background", []edit{{"codex.ts", "return this.#handleItem(params);", "return this.#liveTurnID && this.#handleItem(params);"}}},
	{blackbox.StaleApproval, "claude", "withdraw-approval", []edit{{"claude.ts", "return this.#chat.unask(frame.request_id);", ""}}},
	{blackbox.BadReply, "codex", "unfamiliar-server-request", []edit{{"codex.ts", `error: { code: -32601, message: "not supported" }`, "result: {}"}}},
	{blackbox.MalformedControl, "claude", "stop@replies", []edit{
		disableKill, {"claude.ts", `type: "control_request", request_id: randomUUID()`, `type: "interrupt", request_id: randomUUID()`},
	}},
	{blackbox.EarlyStdinClose, "claude", "work-after-result", []edit{
		longTimeout, {"child.ts", "kill(): void {", "end(): void { this.#process.stdin.end(); } kill(): void {"},
		{"claude.ts", `case "result":`, `case "result": this.child.end();`},
	}},
	{blackbox.DeadSessionReuse, "codex", "exit@replies", []edit{{"chat.ts", "this.#agent = undefined;", ""}}},
	{blackbox.OldProcessBleed, "claude", "linger-after-signal", []edit{
		longTimeout, {"chat.ts", "await this.#agent?.child.quit(TIMEOUT_MS);", "void this.#agent?.child.quit(TIMEOUT_MS); this.#agent = undefined;"},
		{"chat.ts", `exited"): void {`, `exited"): void { this.#agent?.child.kill();`},
	}},
	{blackbox.OrphanAgent, "claude", "restart-mid-turn", []edit{
		{"chat.ts", "await this.#agent?.child.quit(TIMEOUT_MS);", "this.#agent = this.#current = undefined;"},
	}},
	{blackbox.BrokenFraming, "codex", "split-writes", []edit{
		{"child.ts", `.setEncoding("utf8")`, ""}, {"child.ts", `chunk.split("\n")`, `chunk.toString().split("\n")`},
	}},
	{blackbox.BrokenFraming, "codex", "unicode-line-separators", []edit{{"child.ts", `chunk.split("\n")`, `chunk.split(/[\n\u2028]/)`}}},
	{blackbox.UndrainedPipe, "codex", "stderr-flood", []edit{{"child.ts", "child.stderr.resume();", ""}}},
	{blackbox.BrittleParser, "claude", "stdout-noise", []edit{{"child.ts", `if (line.startsWith("{")) `, ""}}},
	{blackbox.BlockedOutbox, "codex", "plain", []edit{
		{"chat.ts", "[...this.#rows.values()]", `[...this.#rows].map(([id, row]) => ({ ...row, id, delivery: "pending" }))`},
	}},
	{blackbox.MissingRow, "codex", "plain", []edit{{"chat.ts", "[...this.#rows.values()]", "[]"}}},
	{blackbox.MisplacedRow, "codex", "stop@replies", []edit{{"chat.ts", "[...this.#rows.values()]", "[...this.#rows.values()].reverse()"}}},
	{blackbox.WrongCause, "codex", "plain", []edit{
		{"chat.ts", "[...this.#rows.values()]", `[...this.#rows.values(), { role: "notice", text: "Crashed", cause: "crash" }]`},
	}},
	{blackbox.WrongAnswer, "codex", "allow", []edit{{"codex.ts", `allow ? "accept" : "decline"`, `allow ? "decline" : "accept"`}}},
	{blackbox.ConversationLost, "codex", "restart", []edit{{"codex.ts", "const threadId = this.#chat.session;", "const threadId = undefined;"}}},
}

// checkMutant checks one cell against a copy of the host with the edits made.
func checkMutant(t *testing.T, p plant) *hostcheck.Report {
	t.Helper()
	hostDirectory := t.TempDir()
	require.NoError(t, os.CopyFS(hostDirectory, os.DirFS(".")))
	require.NoError(t, os.WriteFile(filepath.Join(hostDirectory, "package.json"), []byte(`{"type":"module"}`), 0o600))
	for _, e := range p.edits {
		path := filepath.Join(hostDirectory, e.file)
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(string(source), e.old), "%s: %s", e.file, e.old)
		require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(source), e.old, e.new, 1)), 0o600))
	}
	host := hostcheck.Program{Command: []string{os.Getenv("AGENTSIM_NODE"), filepath.Join(hostDirectory, "driver.ts")}}
	options := hostcheck.Options{Agent: p.agent, Faults: []string{"defects"}, Match: regexp.MustCompile("^" + regexp.QuoteMeta(p.cell) + "$")}
	c, err := hostcheck.NewChecker(options)
	require.NoError(t, err)
	report, err := c.RunProgram(t.Context(), host)
	require.NoError(t, err)
	return report
}

func TestPlantedMistakesAreFoundAndNamed(t *testing.T) {
	if os.Getenv("AGENTSIM_NODE") == "" {
		t.Skip("set AGENTSIM_NODE to Node.js 26 or later")
	}
	for _, p := range plants {
		t.Run(p.mistake, func(t *testing.T) {
			t.Parallel()
			report := checkMutant(t, p)
			require.Len(t, report.Violations, 1, "%v", report)
			assert.Equal(t, p.mistake, report.Violations[0].Invariant, "%v", report)
		})
	}
}

func TestEveryViolationKindIsPlanted(t *testing.T) {
	// The other kinds need a Go host or the simulation, or only report that the host process exited.
	actual := []string{blackbox.HostCrashed, blackbox.GoroutineLeak, sim.Panic, sim.Nondeterministic, sim.Livelock}
	for _, p := range plants {
		actual = append(actual, p.mistake)
	}
	assert.ElementsMatch(t, blackbox.Kinds, slices.Compact(actual))
}
