package replay

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnifyAcceptsOnlyConsistentIdentifiers(t *testing.T) {
	for name, c := range map[string]struct {
		recorded, live string
		expected       bool
	}{
		"equal texts":                  {recorded: `{"n":1}`, live: `{"n":1}`, expected: true},
		"repeated identifier":          {recorded: "aaaa-0001 aaaa-0001", live: "bbbb-0002 bbbb-0002", expected: true},
		"one recorded, two live":       {recorded: "aaaa-0001 aaaa-0001", live: "bbbb-0002 cccc-0003"},
		"two recorded, one live":       {recorded: "aaaa-0001 cccc-0003", live: "bbbb-0002 bbbb-0002"},
		"short counter":                {recorded: `{"id":1}`, live: `{"id":2}`},
		"long word without a digit":    {recorded: "completed", live: "interrupted"},
		"additional token":             {recorded: "aaaa-0001", live: "bbbb-0002 x"},
		"different text after the IDs": {recorded: "aaaa-0001 send", live: "bbbb-0002 stop"},
	} {
		assert.Equal(t, c.expected, new(identifierMap).unify(c.recorded, c.live), name)
	}
}

func TestTranslateAppliesLearnedMappingToWholeTokens(t *testing.T) {
	var m identifierMap
	require.True(t, m.unify(`"aaaa-0001"`, `"bbbb-0002"`))
	assert.Equal(t, "é bbbb-0002, aaaa-00012", translate("é aaaa-0001, aaaa-00012", m.toLive))
	assert.Equal(t, "aaaa-0001", translate("bbbb-0002", m.toRecorded))
	assert.False(t, m.unify("aaaa-0001", "cccc-0003"))
}
