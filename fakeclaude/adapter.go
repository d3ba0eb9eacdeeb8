package fakeclaude

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"uuid"

	"github.com/agentsim/agentsim/fakeclaude/internal/cli"
	"github.com/agentsim/agentsim/fakeclaude/internal/transcript"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/store"
)

// A processAdapter connects the node to the pipes and files of an operating system process.
type processAdapter struct {
	policy        policy
	node          *node
	flags         cli.Flags
	salt          uuid.UUID
	stderr        io.Writer
	encoder       wire.Encoder
	printedFrames [][]byte // the encoded frames of the current turn, for --output-format json

	store           *store.Store
	storedSessions  map[string]*session // by id, the version last loaded or saved
	latestSessionID string              // the session id that this process last stored under buildLatestSessionKey
	lastRowUUID     string              // the uuid of the session's last row, or empty if that row is hidden from the host
	lastMessageUUID string              // like lastRowUUID, but ignores the hidden rows that are written after the turn
	transcript      transcript.Writer
}

func newProcessAdapter(l *fake.Launch, f cli.Flags, p policy) *processAdapter {
	e := &processAdapter{policy: p, flags: f, salt: uuid.New(), stderr: l.Stderr, store: l.Store, storedSessions: map[string]*session{}}
	e.node = &node{nodeConfig: &nodeConfig{Fine: true, adapter: e}}
	if !f.Has("--no-session-persistence") {
		e.transcript = transcript.Writer{Directory: transcript.ResolveDirectory(l.Getenv, p.workingDirectory), Encoder: &e.encoder}
	}
	return e
}

// deriveID maps name to an id that is unique across processes, in Claude Code's format for kind.
func (e *processAdapter) deriveID(kind, name string) string {
	id := deriveUUID(e.salt, name)
	id[6] = id[6]&0x0f | 0x40 // version 4
	switch kind {
	case "msg", "toolu":
		return kind + "_" + hex.EncodeToString(id[:12])
	case "agent":
		return "a" + hex.EncodeToString(id[8:])
	case "task":
		return "b" + hex.EncodeToString(id[10:])
	}
	return id.String()
}

func (e *processAdapter) openSession(launch wire.Launch) (*fake.Session, error) {
	if e.flags.Has("--continue") && launch.Resume == "" {
		if _, err := e.store.Load(e.buildLatestSessionKey(), &launch.Resume); err != nil {
			return nil, err
		}
	}
	for _, id := range []string{launch.Resume, launch.SessionID} {
		if err := e.loadSession(id); err != nil {
			return nil, err
		}
	}
	e.encoder.Session = launch.Resume
	if launch.Resume == "" || launch.Fork {
		launch.SessionID = cmp.Or(launch.SessionID, uuid.New().String())
		e.encoder.Session, e.transcript.ParentSessionID = launch.SessionID, launch.Resume
	}
	e.encoder.Version = e.policy.profile.Version
	e.encoder.Launch, e.encoder.Dir, e.encoder.PID = launch, e.policy.workingDirectory, os.Getpid()
	return &fake.Session{
		Node: e.node, Args: launch, Decode: e.decodeLine, Encode: e.encodeBurst, Save: e.saveSessions,
		Signal: func(signal os.Signal) any { return signalMessage{isInterrupt: signal == os.Interrupt} },
		// Every retry waits for the first delay, although api_retry reports the real agent's increasing delays.
		Lag:      map[string]time.Duration{actionRetry: firstRetryDelay},
		SetRules: func(rules []agent.Rule) { e.node.Rules = rules },
	}, nil
}

func (e *processAdapter) decodeLine(line []byte) any {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 || e.policy.prompt != "" {
		return nil
	}
	frame, err := wire.DecodeInput(line)
	if err != nil {
		return fatalInput(err.Error())
	}
	return wire.Burst{frame}
}

func (e *processAdapter) encodeBurst(msg any) fake.Lines {
	if e.flags.Value("--output-format") != cli.StreamJSON {
		return fake.LinesOf(msg.(wire.Burst), e.appendPrintOutput)
	}
	burst, textOffset := msg.(wire.Burst), 0 // offset in the text of burst[0]
	return func(text []byte) ([]byte, bool) {
		frame, rest := burst[0], ""
		if delta, ok := frame.(wire.Stream); ok && delta.Event == wire.TextDelta {
			delta.Text, rest = cutWord(delta.Text[textOffset:])
			frame, textOffset = delta, textOffset+len(delta.Text)
		}
		text = e.encoder.Append(text, frame)
		if rest == "" {
			burst, textOffset = burst[1:], 0
		}
		return append(text, '\n'), len(burst) > 0
	}
}

// appendPrintOutput appends the text or json output for frame, which is empty unless frame is a result.
func (e *processAdapter) appendPrintOutput(text []byte, frame wire.Frame) []byte {
	asJSON := e.flags.Value("--output-format") == "json"
	if asJSON {
		e.printedFrames = append(e.printedFrames, e.encoder.Encode(frame))
	}
	result, isResult := frame.(wire.Result)
	switch {
	case !isResult || e.node.sessionID == "": // A failed launch has already written its error to stderr.
		return text
	case asJSON && e.flags.Has("--verbose"):
		text = fmt.Appendf(text, "[%s]", bytes.Join(e.printedFrames, []byte(",")))
	case asJSON:
		text = append(text, e.printedFrames[len(e.printedFrames)-1]...)
	case result.Error != "":
		text = append(text, "Error: "+result.Error...)
	case result.Index > 0:
		text = append(text, '\n')
		fallthrough
	default:
		text = append(text, strings.TrimSuffix(result.Text, "\n")...)
	}
	e.printedFrames = nil
	return append(text, '\n')
}

// writeRow buffers row for the transcript, and updates lastRowUUID, the parent of the next compaction.
func (e *processAdapter) writeRow(row transcript.Row) {
	switch f := row.Frame.(type) {
	case wire.Echo:
		e.lastRowUUID, e.lastMessageUUID = f.UUID, f.UUID
		if row.Folded {
			e.lastMessageUUID = ""
		}
	case wire.Synthetic:
		e.lastMessageUUID = f.UUID
	case wire.Marker:
		e.lastRowUUID, e.lastMessageUUID = f.UUID, f.UUID
	case wire.ToolResult:
		e.lastMessageUUID = f.UUID
		if e.lastRowUUID != "" { // The hidden row of a tool call follows the call's result.
			e.lastRowUUID = f.UUID
		}
	case wire.Assistant:
		e.lastRowUUID = f.UUID
	}
	e.transcript.Add(row)
}

// buildLatestSessionKey returns the store key of the session id that --continue resumes in the working directory.
func (e *processAdapter) buildLatestSessionKey() string {
	return "latest-" + deriveUUID(urlNamespace, e.policy.workingDirectory).String()
}

func (e *processAdapter) loadSession(id string) error {
	if !cli.IsUUID(id) {
		return nil
	}
	saved := new(session)
	found, err := e.store.Load(id, saved)
	if found {
		e.node.sessions = append(e.node.sessions, saved)
		e.storedSessions[saved.ID] = saved
	}
	return err
}

func (e *processAdapter) saveSessions() error {
	defer e.evictInactiveSessions()
	if e.flags.Has("--no-session-persistence") {
		return nil
	}
	for _, saved := range e.node.sessions {
		previous := cmp.Or(e.storedSessions[saved.ID], &session{})
		if previous == saved {
			continue
		}
		if err := e.store.Append(saved.ID, saved.buildJournalEntry(previous.Answered), saved); err != nil {
			return err
		}
		e.storedSessions[saved.ID] = saved
		if e.latestSessionID != saved.ID {
			if err := e.store.Save(e.buildLatestSessionKey(), saved.ID); err != nil {
				return err
			}
			e.latestSessionID = saved.ID
		}
	}
	e.transcript.Flush(func(id string) bool { return e.storedSessions[id] != nil })
	return nil
}

// evictInactiveSessions removes from memory the sessions that /clear has replaced.
func (e *processAdapter) evictInactiveSessions() {
	activeIDs := []string{e.node.sessionID, e.encoder.Launch.Resume, e.encoder.Launch.SessionID}
	e.node.sessions = slices.DeleteFunc(e.node.sessions, func(saved *session) bool { return !slices.Contains(activeIDs, saved.ID) })
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
