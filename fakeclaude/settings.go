package fakeclaude

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/agentsim/agentsim/fakeclaude/internal/facts"
	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/sim"
)

// launchSettings holds the settings of a process. They rarely change, so simulation states share them.
type launchSettings struct {
	sim.Frozen
	wire.Launch
	parent string
	policy policy
	hooks  []hook
}

// A policy holds the settings that are not in [wire.Launch].
type policy struct {
	profile                                  *facts.Profile
	workingDirectory, homeDirectory, gateway string
	retryLimit                               int // for a model call that returns an error
	cutRetryLimit                            int // for a model call that loses its connection
	maxTurns                                 int
	repositories                             []string // added by register_repo_root
	expectsDirectories                       bool     // --initialize-fields lists additionalDirectories
	requiresJSON                             bool     // --json-schema was given
	canBypass                                bool
	allowRules                               []string // rules such as Bash or Bash(make *)
	denyRules                                []string // rules in the same format, or other tool names
	resumeError                              string   // the error message for a --resume value that is not a UUID
	prompt                                   string   // set for a one-shot launch
}

// simulationPolicy has a fixed profile, so that saved scenarios do not depend on the newest release.
var simulationPolicy = policy{
	profile: facts.FindProfile("2.1.328"), workingDirectory: "/workspace", homeDirectory: "/home/user", gateway: "localhost", cutRetryLimit: defaultRetries,
}

func (p *processState) updateSettings(edit func(*launchSettings)) {
	changed := *p.launchSettings
	edit(&changed)
	p.launchSettings = &changed
}

// applyPermissionUpdates applies the updatedPermissions of answer until the process exits.
func (s *step) applyPermissionUpdates(answer wire.Answer) {
	for _, update := range parseJSON(answer.Rest).Get("updatedPermissions").Array() {
		switch kind := update.Get("type").Str; {
		case kind == "setMode":
			s.setMode(update.Get("mode").Str)
		case kind == "addRules" && update.Get("behavior").Str == wire.Allow:
			var rules []string
			for _, rule := range update.Get("rules").Array() {
				rules = append(rules, rule.Get("toolName").Str+"("+cmp.Or(rule.Get("ruleContent").Str, "*")+")")
			}
			s.updateSettings(func(l *launchSettings) { l.policy.allowRules = slices.Concat(l.policy.allowRules, rules) })
		}
	}
}

const bypassMode = "bypassPermissions"

var permissionModes = []string{"acceptEdits", "auto", bypassMode, facts.Mode, "dontAsk", "plan"}

func (l *launchSettings) effectiveMode() string { return cmp.Or(l.Mode, facts.Mode) }

// resolveMode maps the alias "manual" to the default mode.
func resolveMode(name string) string {
	if name == "manual" {
		return facts.Mode
	}
	return name
}

func (s *step) setMode(mode string) {
	if mode != s.effectiveMode() {
		s.updateSettings(func(l *launchSettings) { l.Mode = mode })
		s.emitFrames(wire.Status{Mode: mode})
	}
}

func (l *launchSettings) effectiveModel() string { return cmp.Or(l.Model, l.policy.profile.Model) }

// resolveModel returns the model id for name, or "" for the default model.
func resolveModel(profile *facts.Profile, name string) string {
	switch name {
	case "default", "opus", profile.Model:
		return ""
	case "sonnet", "haiku":
		return "claude-" + name + "-5-5"
	}
	return name
}

func (s *step) setModel(model string) {
	if model == s.Model {
		return
	}
	s.updateSettings(func(l *launchSettings) { l.Model = model })
	if s.copySession().Tail != "" {
		s.emitFrames(newCommandOutput(s.generateID("row"), "Set model to `"+s.effectiveModel()+"`"))
	}
}

// registerRepository adds requestedPath to the working directories, and returns its absolute path or an error message.
func (s *step) registerRepository(requestedPath string) (directory, errorMessage string) {
	directory = filepath.Clean(requestedPath)
	if !filepath.IsAbs(directory) {
		directory = filepath.Join(s.policy.workingDirectory, directory)
	}
	switch relativePath, err := filepath.Rel(s.policy.workingDirectory, directory); {
	case s.adapter != nil && !isDirectory(directory):
		return "", "target path could not be resolved"
	case relativePath == ".":
		return "", requestedPath + " is the session's working directory, which is already registered; pass the cloned repo's own directory instead"
	case err != nil || !filepath.IsLocal(relativePath):
		return "", requestedPath + " is not a subdirectory of the session's working directory or of a launch-time --add-dir root that still leads where it first did"
	case slices.Contains(s.policy.repositories, directory):
		return "", requestedPath + " is already a registered working directory"
	}
	s.updateSettings(func(l *launchSettings) { l.policy.repositories = append(slices.Clip(l.policy.repositories), directory) })
	return directory, ""
}
