package modelhost

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/sim"
)

// StateFile is the name of the write-ahead log in the working directory. The host and clients are deterministic, so
// a replay of their inputs restores the journal and the clients' state.
const StateFile = "agentsim-host.jsonl"

// A logEntry is one input. Exactly one field besides At is set.
type logEntry struct {
	At        time.Time       `json:"at"`
	Start     string          `json:"start,omitzero"` // the options of the new instance
	Command   *driver.Command `json:"command,omitzero"`
	Quit      bool            `json:"quit,omitzero"`
	Timer     sim.Timer       `json:"timer,omitzero"`
	AgentLine []byte          `json:"agent_line,omitzero"`
	AgentExit *sim.Down       `json:"agent_exit,omitzero"`
}

// readLog returns the entries of file, and removes a last line that a kill left incomplete.
func readLog(file *os.File) (entries []logEntry, err error) {
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	complete := data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(complete) {
		var entry logEntry
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file.Name(), len(entries)+1, err)
		}
		entries = append(entries, entry)
	}
	if len(complete) < len(data) {
		err = os.Truncate(file.Name(), int64(len(complete)))
	}
	return entries, err
}

// writeJSONLine writes value with one call of w.Write.
func writeJSONLine(w io.Writer, value any) error {
	line, err := json.Marshal(value)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}
