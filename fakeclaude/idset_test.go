package fakeclaude

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
)

func TestIDSetIsImmutableAndIndependentOfInsertionOrder(t *testing.T) {
	var ids []string
	for i := range 200 {
		ids = append(ids, fmt.Sprintf("%03d", i))
	}
	base := idSet{}.withIDs(ids[:150])
	full := base.withIDs(ids)
	assert.Empty(t, cmp.Diff(ids[:150], base.listIDsNotIn(idSet{})), "-expected +actual")
	assert.Empty(t, cmp.Diff(ids[150:], full.listIDsNotIn(base)), "-expected +actual")

	slices.Reverse(ids)
	assert.Equal(t, full, idSet{}.withIDs(ids))
}
