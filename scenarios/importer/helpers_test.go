package importer_test

import (
	"bytes"
	"context"
	"strings"

	"github.com/agentsim/agentsim/scenarios/internal/language"

	"github.com/stretchr/testify/require"

	claudewire "github.com/agentsim/agentsim/fakeclaude/wire"
	codexwire "github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/recording"
	"github.com/agentsim/agentsim/scenarios"
	"github.com/agentsim/agentsim/scenarios/importer"
	"github.com/agentsim/agentsim/sim"
)

// A recordedRun is the result of a scenario, the recording of its frames at the host, and the agent's events.
type recordedRun struct {
	scenarios.Result
	wire   bytes.Buffer
	events []agent.Event

	agent         string
	alive, ending bool
	codex         codexwire.Codec
	claude        claudewire.Encoder
}

func runScenario(t require.TestingT, text string) *recordedRun {
	s, err := scenarios.Parse("test", strings.NewReader(text))
	require.NoError(t, err, text)
	p := &recordedRun{agent: s.Agent()}
	p.Result, err = scenarios.Run(context.Background(), s, scenarios.Options{Watch: p.observeEvent})
	require.NoError(t, err)
	return p
}

func (p *recordedRun) observeEvent(observation any) {
	if p.ending {
		return
	}
	switch f := observation.(type) {
	case language.Ending:
		p.ending = true
	case sim.Noted:
		if event, ok := f.Value.(agent.Event); ok {
			p.events = append(p.events, event)
		}
	case sim.Sent:
		if f.To == p.agent {
			if !p.alive {
				p.writeNote(recording.Note{Event: recording.Spawn})
			}
			p.writeFrames(recording.In, f.Msg)
		}
	case sim.Exited:
		if f.Node == "host" && p.alive {
			p.writeNote(recording.Note{Event: recording.StdinClosed})
			p.writeNote(recording.Note{Event: recording.Exit})
		}
	case sim.Received:
		if down, ok := f.Msg.(sim.Down); ok && f.From == p.agent {
			p.writeNote(recording.Note{Event: recording.Exit, Code: &down.Code})
		} else if _, ok := f.Msg.(sim.Kill); ok {
			p.writeNote(recording.Note{Event: recording.Kill, Signal: "SIGTERM"})
		} else if f.From == p.agent {
			p.writeFrames(recording.Out, f.Msg)
		}
	}
}

func (p *recordedRun) writeNote(note recording.Note) {
	p.alive = note.Event != recording.Exit
	p.wire.Write(recording.Append(nil, note.Entry()))
}

func (p *recordedRun) writeFrames(dir recording.Direction, message any) {
	codex, _ := message.(codexwire.Burst)
	for _, frame := range codex {
		p.wire.Write(recording.Append(nil, recording.NewLineEntry(dir, p.codex.Encode(frame))))
	}
	claude, _ := message.(claudewire.Burst)
	for _, frame := range claude {
		p.wire.Write(recording.Append(nil, recording.NewLineEntry(dir, p.claude.Encode(frame))))
	}
}

// summarizeEvents returns the agent's events without IDs and text, which an import does not preserve.
func (p *recordedRun) summarizeEvents() (kinds []string) {
	for _, e := range p.events {
		switch e.Kind {
		case agent.Recorded, agent.Dropped, agent.TurnEnded, agent.Answered:
			kinds = append(kinds, string(e.Kind)+" "+e.Detail)
		default:
		}
	}
	return kinds
}

func importRecording(t require.TestingT, wire []byte, opts importer.Options) *importer.Result {
	result, err := importer.Import("wire", bytes.NewReader(wire), opts)
	require.NoError(t, err)
	return result
}

// joinSteps returns the steps of scenario, separated by semicolons.
func joinSteps(scenario string) string {
	_, body, _ := strings.Cut(scenario, "\n\n")
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(body), "\n  ", "\n"), "\n", "; ")
}

func formatScenario(agent, steps string) string {
	return "agent " + agent + "\nclient desk desktop-outbox\n" + strings.NewReplacer(" ;; ", " ;; ", "; ", "\n").Replace(steps)
}
