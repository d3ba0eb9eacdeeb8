// Package process runs a host under test as a child process, in a temporary home directory, and speaks the driver
// protocol or the Agent Client Protocol to it.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/world"
)

// A Config describes how to run a host.
type Config struct {
	Command []string
	// ACP is true if the host speaks the Agent Client Protocol, not the driver protocol.
	ACP bool
	// Env holds NAME=VALUE settings, in addition to the default environment.
	Env []string

	linkedFiles map[string]string // absolute paths, by name in the working directory
}

// Resolve looks up the command. Since the host runs in another directory, it makes absolute each argument that
// is written as a path and names an existing file. A bare word is never changed, since it may be a subcommand; if
// it names a file, [Config.PrepareRun] links that file into the host's working directory.
func (c *Config) Resolve() error {
	path, err := exec.LookPath(c.Command[0])
	if err != nil {
		return err
	}
	c.Command, c.linkedFiles = slices.Concat([]string{path}, c.Command[1:]), map[string]string{}
	for i, argument := range c.Command {
		info, err := os.Stat(argument)
		if err != nil {
			continue
		}
		absolutePath, err := filepath.Abs(argument)
		switch {
		case err != nil:
			return err
		case i == 0 || strings.ContainsAny(argument, `./\`):
			c.Command[i] = absolutePath
		case !info.IsDir():
			c.linkedFiles[argument] = absolutePath
		}
	}
	return nil
}

// minRedactedLength keeps values such as 1 and true from masking unrelated text.
const minRedactedLength = 6

// NewRedactor returns a function that replaces each value of c.Env in a text, also in JSON form, with the
// variable's name in format.
func (c *Config) NewRedactor(format string) func(string) string {
	var pairs []string
	for _, setting := range slices.SortedFunc(slices.Values(c.Env), compareValueLengthDescending) {
		if name, value, _ := strings.Cut(setting, "="); len(value) >= minRedactedLength {
			quoted := strconv.Quote(value)
			pairs = append(pairs, value, fmt.Sprintf(format, name), quoted[1:len(quoted)-1], fmt.Sprintf(format, name))
		}
	}
	return strings.NewReplacer(pairs...).Replace
}

func compareValueLengthDescending(a, b string) int {
	return len(b) - strings.Index(b, "=") - len(a) + strings.Index(a, "=")
}

// inheritedVariables are the only variables that a host receives from the check's environment. None is a secret.
var inheritedVariables = []string{"LANG", "LC_ALL", "TZ", "SystemRoot", "ComSpec", "PATHEXT"}

// PrepareRun prepares one run in an empty directory. Runs in sibling directories share Node's compile cache.
func (c *Config) PrepareRun(agent *world.Agent, directory string) (external.Live, error) {
	join := func(name string) string { return filepath.Join(directory, name) }
	agentPath, err := agent.Program.Install(join("bin"))
	for _, name := range []string{"home", "work", "tmp"} {
		err = errors.Join(err, os.Mkdir(join(name), 0o700))
	}
	for name, target := range c.linkedFiles {
		err = errors.Join(err, os.Symlink(target, filepath.Join(join("work"), name)))
	}
	stateDirectory := filepath.Join(join("bin"), ctl.AdjacentDirName)
	env := []string{
		"PATH=" + join("bin") + string(os.PathListSeparator) + os.Getenv("PATH"), "AGENTSIM_DIR=" + stateDirectory,
		"HOME=" + join("home"), "USERPROFILE=" + join("home"), "TMPDIR=" + join("tmp"), "TEMP=" + join("tmp"), "TMP=" + join("tmp"),
		"NO_BROWSER=1", "NODE_COMPILE_CACHE=" + join("../node-cache"), agent.PathVariable + "=" + agentPath,
	}
	for _, name := range inheritedVariables {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	redact := c.NewRedactor("$%s")
	start := func(controller *ctl.Controller, emit func(any)) (external.LiveHost, error) {
		h := &hostSupervisor{command: c.Command, env: append(env, c.Env...), directory: join("work"), controller: controller, emit: emit, redact: redact}
		if err := controller.Connect(); err != nil {
			return nil, err
		}
		if c.ACP {
			return startACP(h)
		}
		return startDriver(h)
	}
	return external.Live{Dir: ctl.Dir(stateDirectory), Redact: redact, Start: start}, err
}
