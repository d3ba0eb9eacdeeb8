package interop

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/internal/mockmodel"
	"github.com/agentsim/agentsim/internal/offline"
	"github.com/agentsim/agentsim/scenarios/faketest"
)

var programs = []faketest.Program{fakecodex.Program, fakeclaude.Program}

func TestMain(m *testing.M) {
	faketest.Main(programs...)
	flag.Parse()
	offline.Enter(buildPrograms)
	goleak.VerifyTestMain(m)
}

// buildPrograms builds the commands into directory if -bench is set.
func buildPrograms(directory string) error {
	if flag.Lookup("test.bench").Value.String() == "" {
		return nil
	}
	build := exec.CommandContext(context.Background(), "go", "build", "-o", directory, "./cmd/...")
	build.Dir, build.Env, build.Stderr = "../..", append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

func getRealAgentPath(tb testing.TB, name string) string {
	tb.Helper()
	return offline.RequirePeer(tb, "AGENTSIM_REAL_"+strings.ToUpper(name))
}

// An installation is an agent with its own home directory, working directory and mock model.
type installation struct {
	path, workspace string
	env             []string
}

func newInstallation(tb testing.TB, path string) installation {
	tb.Helper()
	model, err := mockmodel.Start()
	require.NoError(tb, err)
	tb.Cleanup(model.Close)
	// A terminating agent may still write to this directory, which would fail the cleanup of tb.TempDir.
	root, err := os.MkdirTemp(offline.Home(), "installation")
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(root) })
	env, err := mockmodel.PrepareHome(filepath.Join(root, "home"), model.URL)
	require.NoError(tb, err)
	workspace := filepath.Join(root, "workspace")
	require.NoError(tb, os.Mkdir(workspace, 0o700))
	return installation{path: path, workspace: workspace, env: append(env, "TMPDIR="+root)}
}

func (in installation) newCommand(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = in.workspace, slices.Clone(in.env)
	return cmd
}
