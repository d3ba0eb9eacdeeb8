package fakeclaude

import (
	"crypto/sha1"
	"uuid"
)

// urlNamespace is the namespace that RFC 9562 assigns to URLs.
var urlNamespace = uuid.MustParse("6ba7b811-9dad-11d1-80b4-00c04fd430c8")

// deriveUUID returns the version 5 UUID of name in namespace. Stored state is keyed by such a UUID.
func deriveUUID(namespace uuid.UUID, name string) uuid.UUID {
	digest := sha1.Sum(append(namespace[:], name...))
	id := uuid.UUID(digest[:16])
	id[6] = id[6]&0x0f | 0x50 // version 5
	id[8] = id[8]&0x3f | 0x80 // RFC 9562 variant
	return id
}
