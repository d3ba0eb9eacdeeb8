package wire

import "github.com/agentsim/agentsim/fakeclaude/internal/facts"

// A Launch is the command line and environment of one process in stream-json mode.
type Launch struct {
	// SessionID is the id for a new session. If SessionID and Resume are empty, the agent generates an id.
	SessionID string
	// Resume is the id of a saved session to continue. If that session has no turn, the process sends a
	// [Result] whose Error begins with [NoConversation], and exits (REAL-1).
	Resume string
	Fork   bool // continue the Resume session under a new id

	Replay  bool // send [Echo] frames, and echo the host's responses
	Prompts bool // send a [Prompt] instead of denying a tool call
	Partial bool // send [Stream] frames
	States  States

	Model, Mode string // the model and the permission mode; empty for the defaults
	// ResumeTurn automatically reruns a turn that the previous process left unanswered.
	ResumeTurn bool
}

// NoConversation is the prefix of the error for a session that cannot be resumed. The session id follows.
const NoConversation = "No conversation found with session ID: "

// States is the name of the environment variable, if any, that enables [State] frames.
type States string

// The environment variables that enable [State] frames.
const (
	SDKStates    States = "CLAUDE_CODE_SDK_READS_SESSION_STATE" // frames are marked sdk_host_only
	PublicStates States = "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS"
)

// Args returns the arguments that follow the program's name.
func (l Launch) Args() []string {
	args := []string{"--output-format", "stream-json", "--verbose", "--input-format", "stream-json"}
	for _, flag := range []struct {
		set bool
		arg string
	}{
		{l.Prompts, "--permission-prompt-tool=stdio"},
		{l.Model != "", "--model=" + l.Model},
		{l.Mode != "", "--permission-mode=" + l.Mode},
		{l.Resume != "", "--resume=" + l.Resume},
		{l.Fork, "--fork-session"},
		{l.SessionID != "", "--session-id=" + l.SessionID},
		{l.Partial, "--include-partial-messages"},
		{l.Replay, "--replay-user-messages"},
	} {
		if flag.set {
			args = append(args, flag.arg)
		}
	}
	return args
}

// Env returns the variables to add to the environment, as NAME=value.
func (l Launch) Env() (env []string) {
	if l.States != "" {
		env = append(env, string(l.States)+"=1")
	}
	if l.ResumeTurn {
		env = append(env, facts.ResumeTurnEnv+"=1")
	}
	return env
}
