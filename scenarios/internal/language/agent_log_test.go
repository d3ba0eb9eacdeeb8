package language

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCountRecordedCountsWrappedRepetitionsButNotQuotations(t *testing.T) {
	for name, c := range map[string]struct {
		history  []string
		expected int
	}{
		"absent":               {history: []string{"two"}},
		"wrapped twice":        {history: []string{"<one>", "<one>"}, expected: 2},
		"wrapped, then quoted": {history: []string{"<one>", "<one two>"}, expected: 1},
		"quoted, then exact":   {history: []string{"title for one", "one"}, expected: 1},
	} {
		assert.Equal(t, c.expected, (&AgentLog{History: c.history}).countRecorded("one"), name)
	}
}
