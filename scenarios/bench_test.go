package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkRun runs one scenario with its checks. Every fourth turn of the scenario is stopped.
func BenchmarkRun(b *testing.B) {
	for _, steps := range []int{1, 1_000, 10_000} {
		b.Run(fmt.Sprint(steps, "-steps"), func(b *testing.B) {
			var text strings.Builder
			for i := range steps {
				fmt.Fprintf(&text, []string{"desk send \"say: %d\"\n", "desk send \"hold: %d\"\n", "desk stop # %d\n"}[max(i%5-2, 0)], i)
			}
			s := parse(b, text.String())
			for b.Loop() {
				require.Nil(b, run(b, s, "").Violation)
			}
		})
	}
}
