package importer

import (
	"errors"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/internal/recording"
)

// A recordingReader collects the chats of all launches in a recording or an agent log.
type recordingReader struct {
	agent               string
	chats               []*chat
	chatsByID           map[string]*chat
	lastSessionID       string
	findings, omissions diagnostics // not specific to a chat
	inferences          diagnostics
	unorderedLines      map[int]bool // lines of the events whose time an agent log does not determine
}

func (r *recordingReader) readRecording(entries []recording.Entry) error {
	launches := splitLaunches(entries)
	r.agent = detectAgent(launches)
	if r.agent == "" {
		return errors.New("the recording contains no Codex or Claude Code frame")
	}
	for _, l := range launches {
		r.readLaunch(l)
	}
	return nil
}

// A launchReader holds the state of the launch that is being read.
type launchReader struct {
	*recordingReader
	line           int
	ownedChats     []*chat // chats that this launch has owned
	isTerminating  bool    // the host has closed stdin or sent a signal
	isOutputClosed bool    // the agent has closed stdout or exited
}

func (r *recordingReader) readLaunch(l *launch) {
	isHostInput := func(e recording.Entry) bool {
		return e.Direction == recording.In || e.Note().Event == recording.StdinText
	}
	if !slices.ContainsFunc(l.entries, isHostInput) {
		return // The launch received no input, as with --version.
	}
	p := &launchReader{recordingReader: r}
	readFrame := newCodexReader(p).readFrame
	if r.agent == claude {
		readFrame = newClaudeReader(p, l).readFrame
	}
	for _, entry := range l.entries {
		p.line = entry.Line
		switch {
		case entry.Direction == recording.OffWire:
			p.readNote(entry.Note())
		case !p.isOutputClosed:
			readFrame(entry)
		case entry.Direction == recording.In:
			p.findings.add(p.line, "the host wrote to an agent that had gone")
			p.omissions.add(p.line, "a frame that no agent read is left out")
		}
	}
}

// getChat returns the chat with the thread or session id, creating it if necessary, and updates its line number.
func (p *launchReader) getChat(id string) *chat {
	c := p.chatsByID[id]
	if c == nil {
		c = newChat(p.agent == claude)
		p.chats = append(p.chats, c)
		p.chatsByID[id] = c
	}
	c.line = p.line
	return c
}

// claimChat makes p the owner of c. A previous owner with no recorded exit is assumed to have been killed.
func (p *launchReader) claimChat(c *chat) *chat {
	if c.owner != p {
		c.handleExit(true)
		c.owner = p
		p.ownedChats = append(p.ownedChats, c)
	}
	return c
}

func (p *launchReader) readNote(note recording.Note) {
	switch note.Event {
	case recording.StdinText:
		p.findings.add(p.line, "the host wrote a line that is not a frame")
	case recording.StdoutText:
		p.findings.add(p.line, "the agent wrote a line that is not a frame")
	case recording.StdoutClosed:
		p.isOutputClosed = true
		p.forEachChat(func(c *chat) { c.handleExit(!p.isTerminating) })
	case recording.StdinClosed, recording.Kill:
		p.isTerminating = p.isTerminating || !p.isOutputClosed
		p.forEachChat(func(c *chat) { c.handleShutdown(note.Signal) })
	case recording.Exit:
		p.isOutputClosed = true
		if !p.isTerminating && note.Code != nil && *note.Code != 0 {
			p.findings.add(p.line, "the agent exited unexpectedly, with status %d", *note.Code)
			if p.ownedChats == nil {
				p.omissions.add(p.line, "a launch that failed before it got any message is left out")
			}
		}
		p.forEachChat(func(c *chat) { c.handleExit(!p.isTerminating) })
	}
}

// forEachChat calls visit for each chat that p still owns.
func (p *launchReader) forEachChat(visit func(*chat)) {
	for _, c := range p.ownedChats {
		c.line = p.line
		if c.owner == p {
			visit(c)
		}
	}
}

// extractText returns the text of content, which is a list of Codex's input items, and whether all items are text.
func extractText(content any) (text string, isTextOnly bool) {
	blocks, _ := content.([]any)
	var texts []string
	for _, block := range blocks {
		if fields, _ := block.(map[string]any); fields["type"] == "text" {
			text, _ := fields["text"].(string)
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n"), len(texts) == len(blocks)
}
