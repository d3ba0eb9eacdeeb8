// Package fakecodex is a fake of Codex's app-server with injectable faults. It calls no model and
// runs no command: each prompt is a script for the response.
//
// [New] returns a node for a simulation. [Program] runs the same node on stdin and stdout, for
// package faketest and the fakecodex command. docs/fakecodex.md describes its behaviour, and
// "agentsim ctl faults" lists its faults.
package fakecodex

import (
	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/sim"
)

// Config selects the Codex release and its settings. The zero value is [Baseline] with default settings.
type Config struct {
	// Version is one of Program.Versions. The default is [Baseline].
	Version string
	// DeferSteers makes a steer wait for the model's response to end, as Codex does with
	// features.instant_interrupt = false.
	DeferSteers bool
	// Retries is the maximum number of retries of a disconnected stream (stream_max_retries).
	Retries int
	// CutRetries replaces Retries for a "cut:" step if it is greater, so that "cut:" can be retried while "fail:" fails the turn.
	CutRetries int
	// CompactPrompt is the script for compaction turns (compact_prompt).
	CompactPrompt string
	// ReuseIDs restarts turn IDs at 1 in each simulated process. The real Codex never reuses IDs.
	ReuseIDs bool
}

// New returns a Codex node to run as a process in a simulation. It implements [sim.Actor] and
// [sim.Durable], exchanges [wire.Burst] messages with its parent node, and emits an event for each operation.
func New(config Config) sim.Node {
	return &codex{profile: &profile{Config: config, release: findRelease(config.Version), defaults: builtInSettings}}
}

// A profile is the immutable configuration of a node.
type profile struct {
	sim.Frozen
	Config
	release
	contextWindow  int  // model_context_window, or 0 if it is not configured
	hasNamedAgents bool // features.multi_agent_v2
	mcpServers     []string
	defaults       settings
	rules          []agent.Rule // select the script for a prompt that has no script prefix
}

func (p *profile) isLegacy() bool { return p.dialect.Legacy }

func (p *profile) formatJSON(template string, values ...any) wire.Raw {
	return p.dialect.Format(template, values...)
}

// quoteString returns text as a JSON string, which is also a valid TOML string.
func quoteString(text string) string { return string(wire.Dialect{}.Format("%", text)) }
