package importer

import (
	"slices"
	"strings"
	"time"

	"github.com/agentsim/agentsim/internal/recording"
)

const (
	codex  = "codex"
	claude = "claude"
)

// A launch contains the entries of one agent process.
type launch struct {
	spawn   recording.Note
	entries []recording.Entry
}

// A launchID includes the start time, since recorders in separate PID namespaces can have the same PID.
type launchID struct {
	pid       int
	startTime time.Time
}

// splitLaunches groups entries by launch. Launches may be interleaved.
func splitLaunches(entries []recording.Entry) []*launch {
	current := &launch{}
	launches, launchesByID := []*launch{current}, map[launchID]*launch{}
	for _, entry := range entries {
		note := entry.Note()
		id := launchID{pid: note.PID, startTime: note.Time.UTC()}
		switch {
		case note.Event == recording.Spawn:
			current = &launch{spawn: note}
			launches = append(launches, current)
			launchesByID[id] = current
			launchesByID[launchID{pid: note.PID}] = current // The time of a process note is optional.
		case note.Event == recording.Process && launchesByID[id] != nil:
			current = launchesByID[id]
		default:
			current.entries = append(current.entries, entry)
		}
	}
	return launches
}

// detectAgent returns the agent of the first agent-specific frame, or else the agent of the last spawn note that names one.
func detectAgent(launches []*launch) (agent string) {
	type frameHeader struct {
		Method string `json:"method"`
		Type   string `json:"type"`
	}
	for _, l := range launches {
		for _, entry := range l.entries {
			switch frame := recording.Decode[frameHeader](entry.Frame); {
			case frame.Method == "initialize" || strings.Contains(frame.Method, "/"):
				return codex
			case slices.Contains([]string{"control_request", "user", "system", "result"}, frame.Type):
				return claude
			}
		}
		for _, candidate := range []string{codex, claude} {
			if l.spawn.Agent == candidate || len(l.spawn.Argv) > 0 && strings.Contains(l.spawn.Argv[0], candidate) {
				agent = candidate
			}
		}
	}
	return agent
}
