// Package importer converts a recording, or an agent's own log, into a scenario.
//
// It has three passes. A reader for each format (codex*.go, claude*.go) translates lines into agent-independent
// calls. A chat (chat*.go) derives from these the outcome of each message, Stop and prompt, and collects
// findings. A scenarioWriter (writer*.go) then generates the steps that reproduce those outcomes on the fake.
package importer

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// Options configure an import. The zero value selects the defaults.
type Options struct {
	// KeepText preserves message and command text instead of substituting placeholders.
	KeepText bool
	// Client is the scenario's client kind. The default is desktop-outbox, which never rejects a send.
	Client string
	// Chat is the 1-based index of the chat to import. Zero selects the chat with the most recent message.
	Chat int
	// Race is the number of final user actions to put in a race block. If Race is nil, the race block contains
	// the last actions whose order an agent log does not determine, if any.
	Race *int
}

// A Result is an imported file.
type Result struct {
	Scenario string
	// Findings are anomalies in the frames. Omissions are recorded events that the scenario cannot express.
	Findings, Omissions []Diagnostic
	// Inferences are the host's actions, and their order, that an agent log only implies.
	Inferences []Diagnostic
}

// A Diagnostic is a message about one line of the imported file. It never contains user text.
type Diagnostic struct {
	Line int
	Text string
}

type diagnostics []Diagnostic

func (r *diagnostics) add(line int, format string, args ...any) {
	*r = append(*r, Diagnostic{Line: line, Text: fmt.Sprintf(format, args...)})
}

func (r diagnostics) sortAndDeduplicate() []Diagnostic {
	slices.SortStableFunc(r, func(a, b Diagnostic) int { return a.Line - b.Line })
	return slices.Compact(r)
}

// sanitizeName truncates and escapes a method or subtype name for a Diagnostic.
func sanitizeName(name string) string { return screen.QuoteIfUnprintable(fmt.Sprintf("%.60s", name)) }

const maxRaceActions = 100

func (o Options) validate() error {
	if o.Race != nil && (*o.Race < 0 || *o.Race > maxRaceActions) {
		return fmt.Errorf("--race must be between 0 and %d, got %d", maxRaceActions, *o.Race)
	}
	if o.Client != "" && !slices.Contains(world.ClientKinds, o.Client) {
		return fmt.Errorf("unknown client kind %q. %s", o.Client, spelling.Suggest(o.Client, world.ClientKinds))
	}
	return nil
}

// ImportFile validates opts and imports the file at path.
func ImportFile(path string, opts Options) (*Result, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Import(path, file, opts)
}

// Import detects the format of input and converts it into a scenario. Errors begin with path.
func Import(path string, input io.Reader, opts Options) (*Result, error) {
	format, entries, err := readSource(path, input)
	if err != nil {
		return nil, err
	}
	r := &recordingReader{chatsByID: map[string]*chat{}, unorderedLines: map[int]bool{}}
	if format.isAgentLog {
		entries = r.removeTextLines(entries)
	}
	if err := format.readEntries(r, entries); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c, err := r.selectChat(opts.Chat)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if format.isAgentLog && c.events == nil {
		return nil, fmt.Errorf("%s: the file is %s, but contains no message", path, format.description)
	}
	isTurnUnfinished := format.isAgentLog && c.turn != nil
	c.finalize()

	w := newScenarioWriter(r.agent, opts.KeepText)
	for _, e := range c.events {
		stepCount := len(w.steps)
		w.writeEvent(e)
		if r.unorderedLines[e.line] && len(w.steps) > stepCount {
			w.steps[len(w.steps)-1].isUnordered = true
		}
	}
	if isTurnUnfinished {
		r.inferences.add(c.line, "the log ends during a turn, so the agent was still running or had exited")
		w.addPossibleExit()
	}
	w.dropEarlyTurns()
	result := &Result{
		Findings:   slices.Concat(r.findings, c.findings).sortAndDeduplicate(),
		Omissions:  slices.Concat(r.omissions, c.omissions, w.omissions).sortAndDeduplicate(),
		Inferences: r.inferences.sortAndDeduplicate(),
	}
	opts.Client = cmp.Or(opts.Client, "desktop-outbox")
	result.Scenario = formatScenario(format, r.agent, w.steps, result, opts)
	return result, nil
}

func (r *recordingReader) selectChat(chatNumber int) (*chat, error) {
	chats := slices.DeleteFunc(r.chats, func(c *chat) bool { return c.lastMessageLine == 0 || c.hidden })
	if chatNumber < 0 || chatNumber > len(chats) {
		return nil, fmt.Errorf("--chat %d is out of range: the file's chat count is %d", chatNumber, len(chats))
	}
	if len(chats) == 0 {
		r.omissions.add(1, "the host wrote no message")
		return &chat{}, nil
	}
	selected := slices.MaxFunc(chats, func(a, b *chat) int { return a.lastMessageLine - b.lastMessageLine })
	if chatNumber > 0 {
		selected = chats[chatNumber-1]
	}
	for i, c := range chats {
		if c != selected {
			r.omissions.add(c.lastMessageLine, "another chat is left out; --chat %d picks it", i+1)
		}
	}
	return selected, nil
}
