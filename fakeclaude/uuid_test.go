package fakeclaude

import (
	"testing"
	"uuid"

	"github.com/stretchr/testify/assert"
)

// The test vector is from RFC 9562, appendix A.4.
func TestDeriveUUIDMatchesRFC9562Example(t *testing.T) {
	dnsNamespace := uuid.MustParse("6ba7b810-9dad-11d1-80b4-00c04fd430c8")
	assert.Equal(t, "2ed6657d-e927-568b-95e1-2665a8aea6a2", deriveUUID(dnsNamespace, "www.example.com").String())
}
