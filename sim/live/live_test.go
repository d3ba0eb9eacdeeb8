package live_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/sim"
	"github.com/agentsim/agentsim/sim/live"
)

func TestMain(m *testing.M) {
	if os.Getenv("LIVE_TEST_CAT") != "" {
		_, _ = io.Copy(os.Stdout, os.Stdin)
		os.Exit(3)
	}
	goleak.VerifyTestMain(m)
}

// A funcNode delegates to a function, which is allowed outside a search.
type funcNode struct {
	handle  func(c *sim.Context, msg any)
	actions []sim.Action
}

func (s *funcNode) Handle(c *sim.Context, msg any) { s.handle(c, msg) }
func (s *funcNode) Actions() []sim.Action          { return s.actions }

type alarm struct{}

func (alarm) Handle(c *sim.Context, msg any) {
	switch msg.(type) {
	case string:
		c.After("ring", time.Millisecond)
	case sim.Timer:
		c.Send("sleeper", "wake up")
		c.Exit(0)
	}
}

func Example() {
	runner := live.New(alarm{}, live.Options{Output: func(e sim.Effect) { fmt.Println(e.Name, e.Value) }})
	runner.Post("sleeper", "set")
	fmt.Println(runner.Run(context.Background()))
	// Output:
	// sleeper wake up
	// 0 <nil>
}

func TestInputPrecedesDefaultAction(t *testing.T) {
	var received []any
	runner := live.New(&funcNode{
		actions: []sim.Action{{Name: "rare", Rare: true}, {Name: "fault", Fault: true}, {Name: "default"}},
		handle: func(c *sim.Context, msg any) {
			received = append(received, msg)
			if len(received) == 4 {
				c.Fail("RULE-1", "broken")
			}
		},
	}, live.Options{Args: 7})
	runner.Post("peer", "a", "b")
	_, err := runner.Run(t.Context())
	require.EqualError(t, err, "RULE-1: broken")
	require.Equal(t, []any{sim.Start{Args: 7}, "a", "b", sim.Action{Name: "default"}}, received)
}

func TestExpiredTimerCanBeRestartedOrCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fired []string
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err := live.New(&funcNode{handle: func(c *sim.Context, msg any) {
			if timer, ok := msg.(sim.Timer); ok {
				fired = append(fired, fmt.Sprint(timer, " ", c.Elapsed()))
				return
			}
			c.After("again", 0)
			c.After("cancelled", 0)
			synctest.Wait() // Both timers have expired, but their messages are not yet delivered.
			c.After("again", time.Minute)
			c.Cancel("cancelled")
		}}, live.Options{}).Run(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, []string{"again 1m0s"}, fired)
	})
}

func TestChildProcessLifecycle(t *testing.T) {
	newCatCommand := func(path any) (*exec.Cmd, live.Codec) {
		cmd := exec.CommandContext(t.Context(), path.(string))
		cmd.Env = append(os.Environ(), "LIVE_TEST_CAT=1")
		return cmd, live.Codec{
			Encode: func(msg any) ([]byte, error) { return fmt.Appendln(nil, msg), nil },
			Decode: func(line []byte) (any, error) { return string(line), nil },
		}
	}
	self, err := os.Executable()
	require.NoError(t, err)
	steps := []func(c *sim.Context){
		func(c *sim.Context) {
			c.Spawn("cat", self)
			c.Send("cat", "to the replaced instance")
			c.Spawn("cat", self)
			c.Send("cat", "hello")
			c.Send("cat", sim.Down{})
		},
		func(*sim.Context) {},
		func(c *sim.Context) { c.Kill("cat") },
		func(c *sim.Context) { c.Spawn("cat", self+".missing") },
		func(c *sim.Context) { c.Spawn("cat", self); c.Exit(5) },
	}
	var received []any
	code, err := live.New(&funcNode{handle: func(c *sim.Context, msg any) {
		received = append(received, msg)
		steps[len(received)-1](c)
	}}, live.Options{Programs: map[string]live.Program{"cat": newCatCommand}}).Run(t.Context())
	require.NoError(t, err)
	require.Equal(t, 5, code)
	require.Equal(t, []any{sim.Start{}, "hello", sim.Down{Code: 3}, sim.Down{Code: sim.Killed}, sim.Down{Code: 127}}, received)
}
