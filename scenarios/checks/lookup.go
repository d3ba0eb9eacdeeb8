package checks

import "iter"

// When nothing matches, a lookup returns a pointer to a new zero value, so callers need no nil check.

func findLast[T any](list []T, match func(*T) bool) *T {
	for i := len(list) - 1; i >= 0; i-- {
		if match(&list[i]) {
			return &list[i]
		}
	}
	return new(T)
}

// A keyIndex maps keys to indexes for all but the last longChatLength entries of a list.
type keyIndex struct {
	indexByKey   map[string]int
	indexedCount int
}

func findByKey[T any](list []T, x *keyIndex, key string, keyOf func(*T) string) *T {
	if i := findIndexByKey(list, x, key, keyOf); i >= 0 {
		return &list[i]
	}
	return new(T)
}

// findIndexByKey returns the index of the last entry of list that has key, or -1.
func findIndexByKey[T any](list []T, x *keyIndex, key string, keyOf func(*T) string) int {
	for ; x.indexedCount < len(list)-longChatLength; x.indexedCount++ {
		if x.indexByKey == nil {
			x.indexByKey = map[string]int{}
		}
		x.indexByKey[keyOf(&list[x.indexedCount])] = x.indexedCount
	}
	for i := len(list) - 1; i >= x.indexedCount; i-- {
		if keyOf(&list[i]) == key {
			return i
		}
	}
	if i, ok := x.indexByKey[key]; ok {
		return i
	}
	return -1
}

func containsMatch[T any](list []T, match func(*T) bool) bool {
	for i := len(list) - 1; i >= 0; i-- {
		if match(&list[i]) {
			return true
		}
	}
	return false
}

func (l *ledger) findDevice(name string) *device {
	return findLast(l.devices, func(d *device) bool { return d.name == name })
}

func (l *ledger) findText(content string) *sentText {
	return findByKey(l.sentTexts, &l.textIndex, content, func(t *sentText) string { return t.text })
}

func (t *sentText) findSender(client string) *textSender {
	if t.firstSender.client == client {
		return &t.firstSender
	}
	return findLast(t.otherSenders, func(a *textSender) bool { return a.client == client })
}

// iterateTextsFrom yields the texts that client has sent, in order of first send.
func (l *ledger) iterateTextsFrom(client string) iter.Seq2[*sentText, *textSender] {
	return func(yield func(*sentText, *textSender) bool) {
		for i := range l.sentTexts {
			t := &l.sentTexts[i]
			if t.firstSender.client != client && t.otherSenders == nil {
				continue
			}
			if a := t.findSender(client); a.sendCount > 0 && !yield(t, a) {
				return
			}
		}
	}
}

func (l *ledger) findMessage(id string) *message {
	return findByKey(l.messages, &l.messageIndex, id, func(m *message) string { return m.ID })
}

func (l *ledger) findMessageIndex(id string) int {
	return findIndexByKey(l.messages, &l.messageIndex, id, func(m *message) string { return m.ID })
}

// isRecorded reports whether an agent recorded the message id. Unlike findMessage, it does not allocate for an unknown id.
func (l *ledger) isRecorded(id string) bool {
	index := l.findMessageIndex(id)
	return index >= 0 && l.messages[index].recorded
}

func (l *ledger) findLatestMessage(content string) *message {
	return findLast(l.messages, func(m *message) bool { return m.Text == content })
}

// findWrittenMessage returns the message that an agent event refers to. It matches by content if id is empty, as for some commands.
func (l *ledger) findWrittenMessage(id, content string) *message {
	if id != "" || content == "" {
		return l.findMessage(id)
	}
	return findLast(l.messages, func(m *message) bool { return m.Text == content && m.writeOrdinal > 0 })
}

func (l *ledger) findTurn(id string) *turn {
	return findByKey(l.turns, &l.turnIndex, id, func(t *turn) string { return t.id })
}

func (l *ledger) findRecord(key string) *turnRecord {
	return findByKey(l.records, &l.recordIndex, key, func(r *turnRecord) string { return r.Key })
}

// findAgentTurn returns the agent's turn that corresponds to r.
func (l *ledger) findAgentTurn(r *turnRecord) *turn {
	if r.Command {
		return findLast(l.turns, func(t *turn) bool { return t.opener == r.AgentTurn })
	}
	if t := l.findTurn(r.AgentTurn); t.id != "" || r.Key == "" {
		return t
	}
	// Claude sends no ID for an agent-initiated turn, so such turns are matched by their order within the process.
	ordinal := 0
	for i := 0; &l.records[i] != r; i++ {
		if other := &l.records[i]; other.generation == r.generation && !other.Command && l.findTurn(other.AgentTurn).id == "" {
			ordinal++
		}
	}
	for i := range l.turns {
		if t := &l.turns[i]; t.generation == r.generation && t.opener == "" {
			ordinal--
			if ordinal < 0 {
				return t
			}
		}
	}
	return new(turn)
}

func (l *ledger) findAgentPrompt(id string) *prompt {
	return findLast(l.prompts, func(p *prompt) bool { return p.key == "" && p.id == id })
}

func (l *ledger) findTask(id string) *task {
	return findLast(l.tasks, func(t *task) bool { return t.id == id })
}

func (l *ledger) findHostPrompt(key string) *prompt {
	return findLast(l.prompts, func(p *prompt) bool { return p.key == key })
}
