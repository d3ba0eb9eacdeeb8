package replay

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPanicTracebackNamesScenario(t *testing.T) {
	const childVariable = "REPLAY_TEST_PANIC"
	if os.Getenv(childVariable) != "" {
		_, _ = Bubble{T: t, Scenario: "stop@replies"}.Run(func(context.Context) {
			go func() { panic("planted") }()
			select {}
		})
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	child.Env = append(os.Environ(), childVariable+"=1")
	output, err := child.CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, `(?s)panic: planted.*scenario.{1,5}stop@replies`, string(output))
}
