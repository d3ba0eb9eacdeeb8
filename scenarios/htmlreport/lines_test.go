package htmlreport

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agentsim/agentsim/host/protocol"
)

func TestJournalPanelTruncatesLongReplyAtRuneBoundary(t *testing.T) {
	reply := &protocol.Item{Kind: protocol.AssistantMessage, Text: strings.Repeat("é", maxReplyBytes) + "!"}
	assert.Equal(t, "…"+strings.Repeat("é", maxReplyBytes/2-1)+"!", formatItem(reply))
}
