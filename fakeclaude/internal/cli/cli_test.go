package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add("-p hi --tools a b --resume --model=m -- -x")
	f.Fuzz(func(t *testing.T, line string) {
		flags, errorMessage := Parse(strings.Split(line, " "))
		require.NotEqual(t, flags == nil, errorMessage == "")
		flags.FindConflict()
		flags.SplitRules("--tools")
	})
}
