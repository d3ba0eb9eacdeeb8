package facts

import (
	"slices"

	"github.com/agentsim/agentsim/sim"
)

// A Profile holds the differences between Claude Code releases.
type Profile struct {
	sim.Frozen
	Version     string
	Model       string // the default model
	HasFastMode bool   // whether Model supports fast mode
	// FallbackModels are tried in order after Model returns an error that cannot be retried.
	FallbackModels []string
	// ClosesStreamFirst is true if an aborted reply's closing stream events precede the interrupt marker.
	ClosesStreamFirst bool
	StopHookNotice    string // the notification for a Stop hook that blocks
	KillNotice        string // follows the tool result of a command that SIGTERM killed
	// HasTurnMetadata adds written_at, idle, begun_message_ids and the sandbox members.
	HasTurnMetadata bool
	// PausesAfterQuestion is true if the calls with side effects that follow a question in one response are skipped.
	PausesAfterQuestion bool
	// ConfirmsDirectories is true if the initialize response has additional_directories_applied.
	ConfirmsDirectories bool
	// AdoptsFoldedMessage is true if a message that is folded into an unsolicited turn becomes that turn's cause.
	AdoptsFoldedMessage bool
	// HasToolInputs adds wire_tool_inputs to an assistant frame that calls a tool.
	HasToolInputs bool
}

// NewestVersion is the version of the default profile.
const NewestVersion = "2.1.361"

// Profiles lists the supported releases, newest first.
var Profiles = buildProfiles()

func buildProfiles() (profiles []Profile) {
	p := Profile{Version: "2.1.328", Model: "claude-opus-5-5", HasFastMode: true, StopHookNotice: "stop hook reported a problem"}
	profiles = append(profiles, p)

	p.Version, p.Model, p.FallbackModels = "2.1.358", "claude-opus-5-6", []string{"claude-opus-5-5", "claude-opus-5"}
	p.HasFastMode, p.PausesAfterQuestion, p.ConfirmsDirectories = false, true, true
	p.AdoptsFoldedMessage = true
	p.ClosesStreamFirst, p.HasTurnMetadata, p.StopHookNotice = true, true, "stop hook problem"
	p.KillNotice = "\n\n\nThis command was cut off: it was killed while Claude Code was shutting down, so any exit code comes from " +
		"the kill, not from the command. It will not be rerun automatically and may be half done. Check what it completed before you " +
		"continue or rerun it. If it could have brought the machine down, for example by using too much memory, do the work another way."
	profiles = append(profiles, p)

	p.Version, p.HasToolInputs = NewestVersion, true
	profiles = append(profiles, p)

	slices.Reverse(profiles)
	return profiles
}

// FindProfile returns the profile of version, or the newest profile if version has none.
func FindProfile(version string) *Profile {
	return &Profiles[max(slices.IndexFunc(Profiles, func(p Profile) bool { return p.Version == version }), 0)]
}

// ListVersions returns the versions of [Profiles].
func ListVersions() (versions []string) {
	for _, p := range Profiles {
		versions = append(versions, p.Version)
	}
	return versions
}
