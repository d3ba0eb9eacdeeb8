package conform

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentsim/agentsim/internal/mockmodel"
	"github.com/agentsim/agentsim/internal/recording"
)

// Recordings use these paths in place of the sandbox's directories.
const (
	canonicalHome      = "/home/user"
	canonicalWorkspace = "/workspace"
)

// A sandbox is a temporary home and working directory, and the complete environment of the processes that run there.
type sandbox struct {
	root, home, workspace string
	env                   []string
	processes             []*process
}

func newSandbox(d dialect, modelURL string) (*sandbox, error) {
	root, err := os.MkdirTemp("", "conform")
	if err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(root); err == nil {
		root = resolved
	}
	s := &sandbox{root: root, home: filepath.Join(root, "home"), workspace: filepath.Join(root, "workspace")}
	if s.env, err = mockmodel.PrepareHome(s.home, modelURL); err == nil {
		err = os.Mkdir(s.workspace, 0o700)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.env = append(append(s.env, "CLAUDE_CODE_TMPDIR="+root), d.env...)
	return s, nil
}

// setenv sets the variable name for later processes, or unsets it if value is nil.
func (s *sandbox) setenv(name string, value *string) {
	s.env = slices.DeleteFunc(s.env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
	if value != nil {
		s.env = append(s.env, name+"="+*value)
	}
}

// localizePaths replaces the canonical workspace path in text with the sandbox's.
func (s *sandbox) localizePaths(text string) string {
	return strings.NewReplacer(`"`+canonicalWorkspace, `"`+filepath.ToSlash(s.workspace), `"`+canonicalHome, `"`+filepath.ToSlash(s.home)).Replace(text)
}

// canonicalizePaths replaces the sandbox's paths in text with the canonical paths.
func (s *sandbox) canonicalizePaths(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte(s.workspace), []byte(canonicalWorkspace)), []byte(s.home), []byte(canonicalHome))
}

func (s *sandbox) close() {
	for _, p := range s.processes {
		p.close()
	}
	_ = os.RemoveAll(s.root) // A command that outlived its agent may still be writing there.
}

// inferEnvironment sets the variables that enable Claude Code's state frames as entries require. A recording
// made by "agentsim record" has no env notes, and its host need not have used the environment of a case.
func (r *replay) inferEnvironment(entries []recording.Entry) {
	for name, isSDKOnly := range map[string]bool{"CLAUDE_CODE_SDK_READS_SESSION_STATE": true, "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": false} {
		var value *string
		if slices.ContainsFunc(entries, func(entry recording.Entry) bool {
			frame := gjson.ParseBytes(entry.Frame)
			return frame.Get("subtype").Str == "session_state_changed" && frame.Get("sdk_host_only").Bool() == isSDKOnly
		}) {
			value = new("1")
		}
		r.sandbox.setenv(name, value)
	}
}
