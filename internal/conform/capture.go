package conform

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentsim/agentsim/internal/mockmodel"
	"github.com/agentsim/agentsim/internal/recording"
)

// patience bounds each wait for an agent.
const patience = 20 * time.Second

// ending follows a case whose agent still runs. Its pause is for frames that the case did not wait for.
var ending = []step{{verb: "pause", rest: "300ms"}, {verb: "close"}, {verb: "wait", rest: "exit"}}

// A capture is a case in progress on a real agent.
type capture struct {
	dialect     dialect
	agent, path string
	box         *sandbox
	model       *mockmodel.Model
	began       time.Time
	process     *process // the newest
	ended       bool     // its exit is noted
	requests    int
	ids         []string // made by $new
	sent        int      // entries, up to the latest input
	waited      int      // entries that wait has passed

	mu      sync.Mutex
	entries []recording.Entry
	names   []string
	namer   recording.Namer
	changed chan struct{}
}

// Capture runs a case on the real agent at path, with a mock model, an empty environment and a
// throwaway home. It returns what was recorded even with an error.
func Capture(ctx context.Context, agent, path string, c Case) ([]recording.Entry, error) {
	model, err := mockmodel.Start()
	if err != nil {
		return nil, err
	}
	defer model.Close()
	r := &capture{dialect: dialects[agent], agent: agent, path: path, model: model, began: time.Now(), changed: make(chan struct{}, 1)}
	if r.box, err = newSandbox(r.dialect, model.URL); err != nil {
		return nil, err
	}
	for i, s := range slices.Concat(c.steps, ending) {
		if i >= len(c.steps) && r.ended {
			break
		}
		if err = r.do(ctx, s); err != nil {
			err = fmt.Errorf("%s:%d: %w", c.Name, c.steps[min(i, len(c.steps)-1)].line, err)
			break
		}
	}
	r.box.close()
	return r.entries, err
}

func (r *capture) add(entry recording.Entry) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry.Millis, entry.Line = time.Since(r.began).Seconds()*1000, len(r.entries)+1
	entry.Frame = r.box.generalize(entry.Frame)
	name := ""
	if entry.Direction != recording.OffWire {
		name, _ = r.namer.Name(entry.Direction, entry.Frame)
	}
	r.entries = append(r.entries, entry)
	r.names = append(r.names, name)
	select {
	case r.changed <- struct{}{}:
	default:
	}
	return len(r.entries)
}

func (r *capture) note(note recording.Note) { r.add(note.Entry()) }

func (r *capture) do(ctx context.Context, s step) error {
	rest, err := r.expand(s.rest)
	if err != nil {
		return err
	}
	return verbs[s.verb].do(r, ctx, rest)
}

// await returns the number of entries up to the first frame, after so many, that matches.
func (r *capture) await(ctx context.Context, name, text string, from int) (int, error) {
	timeout := time.After(patience)
	for {
		exited := r.process.exited()
		r.mu.Lock()
		entries, names := r.entries, r.names
		r.mu.Unlock()
		for ; from < len(entries); from++ {
			if e := entries[from]; e.Direction == recording.Out && recording.Matches(name, names[from]) && strings.Contains(string(e.Frame), text) {
				return from + 1, nil
			}
		}
		if exited {
			return from, fmt.Errorf("the real agent exited with status %d before %s: %s", r.process.code, name, firstLine(r.process.stderr.String()))
		}
		select {
		case <-r.changed:
		case <-r.process.done:
		case <-timeout:
			return from, fmt.Errorf("the real agent sent no %s in %v", name, patience)
		case <-ctx.Done():
			return from, ctx.Err()
		}
	}
}

func (r *capture) awaitExit(ctx context.Context) error {
	select {
	case <-r.process.done:
	case <-time.After(patience):
		return fmt.Errorf("the real agent did not exit in %v", patience)
	}
	if text := r.box.generalize(r.process.stderr.Bytes()); len(text) > 0 {
		r.note(recording.Note{Event: recording.Stderr, Text: strings.TrimSpace(string(text))})
	}
	r.note(recording.Note{Event: recording.Exit, Code: &r.process.code})
	r.ended = true
	return ctx.Err()
}
