package fakecodex

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"uuid"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// In a simulation, IDs and timestamps depend only on a thread's own progress, so that equivalent
// interleavings reach the same state. A real process uses UUIDs and the system clock.

func (t scope) getTimeMs() int64 {
	if t.system != nil {
		return t.system.getTimeMs()
	}
	return int64(t.TurnIDCount) + t.c.Elapsed().Milliseconds()
}

func newTimeOrderedID() string { return uuid.NewV7().String() }

func (s *step) newThreadID() string {
	if s.system != nil {
		return newTimeOrderedID()
	}
	s.threadCount++
	return "thread-" + strconv.Itoa(s.threadCount)
}

func (t scope) newTurnID() string {
	if t.system != nil {
		return newTimeOrderedID()
	}
	t.TurnIDCount++
	id := "turn-" + strconv.Itoa(t.TurnIDCount)
	if number := strings.TrimPrefix(t.ID, "thread-"); number != "1" {
		id += "-of-" + number
	}
	return id
}

func (t scope) newItem(kind wire.ItemType, input wire.Input) wire.Item {
	t.turn.itemCount++
	item := wire.Item{Type: kind, Input: input, StartedAtMs: t.getTimeMs()}
	switch {
	case t.system == nil:
		item.ID = t.turn.id + "-item-" + strconv.Itoa(t.turn.itemCount)
	case kind == wire.AgentMessage:
		item.ID = "msg_" + strings.ReplaceAll(uuid.New().String(), "-", "")
	case kind == wire.Reasoning:
		item.ID = "rs_" + strings.ReplaceAll(uuid.New().String(), "-", "")
	case slices.Contains(toolItemTypes, kind):
		item.ID = "call_" + strings.ReplaceAll(uuid.New().String(), "-", "")
	default:
		item.ID = newTimeOrderedID()
	}
	return item
}

func (t scope) newProcessID(command wire.Item) string {
	if t.system == nil {
		return "process-" + command.ID
	}
	random, _ := strconv.ParseInt(command.ID[len("call_"):][:7], 16, 32)
	return strconv.FormatInt(1000+random, 10)
}

// parseThreadID returns id in canonical form, or Codex's error message if id is malformed.
func (sys *operatingSystem) parseThreadID(id string) (canonical, errorMessage string) {
	if sys == nil {
		return id, ""
	}
	digits := strings.TrimPrefix(id, "urn:uuid:")
	if i := strings.IndexFunc(digits, func(r rune) bool { return !strings.ContainsRune("0123456789abcdefABCDEF-", r) }); i >= 0 {
		return "", fmt.Sprintf("invalid character: expected an optional prefix of `urn:uuid:` followed by [0-9a-fA-F-], found `%c` at %d",
			[]rune(digits[i:])[0], len(id)-len(digits)+i+1)
	}
	digits = strings.ToLower(digits)
	groups, sizes := strings.Split(digits, "-"), []int{8, 4, 4, 4, 12}
	switch {
	case len(groups) == 1 && len(digits) == 32:
		return digits[:8] + "-" + digits[8:12] + "-" + digits[12:16] + "-" + digits[16:20] + "-" + digits[20:], ""
	case len(groups) == 1:
		return "", fmt.Sprintf("invalid length: expected length 32 for simple format, found %d", len(digits))
	case len(groups) != len(sizes):
		return "", fmt.Sprintf("invalid group count: expected 5, found %d", len(groups))
	}
	for i, size := range sizes {
		if len(groups[i]) != size {
			return "", fmt.Sprintf("invalid group length in group %d: expected %d, found %d", i, size, len(groups[i]))
		}
	}
	return digits, ""
}
