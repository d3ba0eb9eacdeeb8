package fake_test

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/internal/fake"
	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/fake/testagent"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// startToyAgent runs the toy agent in dir until the test ends, and returns its stdin and exit status.
func startToyAgent(tb testing.TB, dir ctl.Dir) (io.WriteCloser, <-chan int) {
	tb.Helper()
	stdin, input := io.Pipe()
	status := make(chan int, 1)
	var running sync.WaitGroup
	running.Go(func() {
		status <- fake.Run(tb.Context(), testagent.Program, fake.System{Dir: dir, Stdin: stdin, Stdout: io.Discard, Stderr: tb.Output()})
	})
	tb.Cleanup(running.Wait)
	return input, status
}

func connectController(tb testing.TB, dir ctl.Dir, onLaunch func(*ctl.Connection)) *ctl.Controller {
	tb.Helper()
	c := ctl.NewController(dir)
	c.OnLaunch, c.OwnsLaunches = onLaunch, true
	require.NoError(tb, c.Connect())
	tb.Cleanup(c.Close)
	return c
}

func waitForEntry(tb testing.TB, c *ctl.Controller, name string) {
	tb.Helper()
	_, err := c.Wait(tb.Context(), ctl.Point{Name: name})
	require.NoError(tb, err)
}

const prompt = `{"id":1,"method":"turn/start","text":"hello"}` + "\n"

func TestLaunchIsPendingUntilOnLaunchReturns(t *testing.T) {
	dir := ctl.Dir(t.TempDir())
	launchStarted, proceed := make(chan struct{}), make(chan struct{})
	c := connectController(t, dir, func(*ctl.Connection) {
		close(launchStarted)
		<-proceed
	})
	require.False(t, c.HasPendingLaunch())
	startToyAgent(t, dir)
	<-launchStarted
	launching := c.HasPendingLaunch()
	close(proceed)
	require.True(t, launching)
	for c.HasPendingLaunch() {
		runtime.Gosched()
	}
	waitForEntry(t, c, ctl.Started)
}

func TestControllerStepsALaunchUnderALongPath(t *testing.T) {
	dir := ctl.Dir(filepath.Join(t.TempDir(), strings.Repeat("long", 40)))
	launched := make(chan *ctl.Connection, 1)
	c := connectController(t, dir, func(p *ctl.Connection) {
		_, _ = p.Execute(t.Context(), ctl.Command{Verb: ctl.Hold})
		launched <- p
	})
	stdin, status := startToyAgent(t, dir)
	_, err := io.WriteString(stdin, prompt)
	require.NoError(t, err)
	waitForEntry(t, c, "in:turn/start")

	var stepped []string
	for p := <-launched; len(stepped) < 5; {
		s, err := p.Execute(t.Context(), ctl.Command{Verb: ctl.Step})
		require.NoError(t, err)
		stepped = append(stepped, s.Stepped)
	}
	require.Empty(t, cmp.Diff([]string{"out:response:turn/start", "out:turn/started", "out:item/agentMessage/delta", "out:turn/completed", ""}, stepped), "-expected +actual")
	c.Close()
	require.Equal(t, -9, <-status, "an owned fake dies with its controller")
}

func TestTheControlSocketSkipsBlankLines(t *testing.T) {
	controllerConn, fakeConn := net.Pipe()
	go func() {
		_, _ = io.WriteString(controllerConn, "\n \r\n"+`{"verb":"proceed"}`+"\n\n"+`{"verb":"kill","name":"7"}`+"\n")
	}()
	go func() { _, _ = io.Copy(io.Discard, controllerConn) }()
	stdin, input := io.Pipe()
	defer input.Close()
	system := fake.System{Dir: ctl.Dir(t.TempDir()), Stdin: stdin, Stdout: io.Discard, Stderr: t.Output(), Controller: fakeConn}
	require.Equal(t, 7, fake.Run(t.Context(), testagent.Program, system))
}

func TestSocketAndRecordArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the directory's ACL controls access")
	}
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "run"), 0o755))
	c := connectController(t, ctl.Dir(dir), func(*ctl.Connection) {})
	startToyAgent(t, ctl.Dir(dir))
	waitForEntry(t, c, ctl.Started)
	for _, path := range []string{"run", "run/1", "watch", "records", "records/1.jsonl"} {
		info, err := os.Stat(filepath.Join(dir, path))
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, path)
	}
}

func TestBroadcast(t *testing.T) {
	dir := ctl.Dir(t.TempDir())
	sendCommand := func(persist bool, args ...string) ([]ctl.Status, error) {
		command, err := ctl.ParseCommand(args)
		require.NoError(t, err)
		return fake.Broadcast{Command: command, Programs: []fake.Program{testagent.Program}, Persist: persist}.Send(t.Context(), dir)
	}
	_, err := sendCommand(false, "release")
	require.ErrorContains(t, err, "no fake that could release is running")
	_, err = sendCommand(true, "fault", "nonsense")
	require.ErrorContains(t, err, `toy has no fault "nonsense"`)
	_, err = sendCommand(true, "fault", "chatter", "turn=2")
	require.NoError(t, err)

	c := connectController(t, dir, func(*ctl.Connection) {})
	_, status := startToyAgent(t, dir)
	waitForEntry(t, c, ctl.Started)
	statuses, err := sendCommand(false, "list")
	require.NoError(t, err)
	require.Empty(t, cmp.Diff([]string{"fault chatter turn=2"}, statuses[0].Armed), "-expected +actual")
	require.ErrorContains(t, dir.Reset(testagent.Program.Name), "a fake is running")
	_, err = sendCommand(false, "kill", "7")
	require.NoError(t, err)
	require.Equal(t, 7, <-status)

	require.NoError(t, dir.Reset(testagent.Program.Name))
	record, err := ctl.NewController(dir).Record()
	require.NoError(t, err)
	require.Empty(t, record)
}

func TestBadConfigurationNamesTheLine(t *testing.T) {
	dir := ctl.Dir(t.TempDir())
	require.NoError(t, os.WriteFile(dir.ConfigPath("toy"), []byte("# faults\nfault chatter turn=x\n"), 0o600))
	var stderr strings.Builder
	require.Equal(t, 1, fake.Run(t.Context(), testagent.Program, fake.System{Dir: dir, Stderr: &stderr}))
	require.Contains(t, stderr.String(), `toy.conf:2: turn="x" is not a number`)
}

// For any input, the fake replies or disconnects, and can still be killed.
func FuzzControlSocket(f *testing.F) {
	for _, seed := range []string{
		`{"verb":"fault","name":"chatter","when":{"after":"turn/started","times":-1}}`,
		`{"verb":"hold","when":{"before":"in"}}` + "\n" + `{"verb":"step"}` + "\n" + `{"verb":"step"}`,
		`{"verb":"inject","name":"{}\nx","when":{"before":"out"}}`, `{"verb":"act","name":"1"}`, `{"verb":"signal","name":"SIGINT"}`,
		`{"verb":"release","name":"all","when":{"after":"event"}}`, `{"verb":"rule","name":"h","value":"hold: x"}`, `[`, `{"verb":7}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, kill := context.WithCancel(t.Context())
		defer kill()
		controllerConn, fakeConn := net.Pipe()
		var workers sync.WaitGroup
		workers.Go(func() {
			_, _ = io.WriteString(controllerConn, text+"\n"+`{"verb":"proceed"}`+"\n"+`{"verb":"kill","name":"0"}`+"\n")
		})
		workers.Go(func() {
			defer kill()
			_, _ = io.Copy(io.Discard, controllerConn)
			_ = controllerConn.Close()
		})
		var stderr strings.Builder
		fake.Run(ctx, testagent.Program, fake.System{
			Dir: ctl.Dir(t.TempDir()), Stdin: io.NopCloser(strings.NewReader(prompt)), Stdout: io.Discard, Stderr: &stderr,
			Controller: fakeConn, LeaveStdoutOpen: func() error { return nil },
		})
		workers.Wait()
		require.NotContains(t, stderr.String(), "faketoy:")
	})
}
