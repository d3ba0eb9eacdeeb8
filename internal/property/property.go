// Package property runs property tests with a fixed seed, so that results are reproducible for a commit. The
// nightly workflow generates new inputs with -rapid.seed=0.
package property

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Check calls [rapid.Check] with a fixed seed, unless -rapid.seed is set on the command line.
func Check(t *testing.T, predicate func(*rapid.T)) {
	t.Helper()
	const seedFlag = "rapid.seed"
	isSeedSet := false
	flag.Visit(func(f *flag.Flag) { isSeedSet = isSeedSet || f.Name == seedFlag })
	if !isSeedSet {
		require.NoError(t, flag.Set(seedFlag, "1"))
	}
	rapid.Check(t, predicate)
}
