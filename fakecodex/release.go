package fakecodex

import (
	"slices"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// The Codex releases that have a name. [Program] lists every supported release.
const (
	Current  = "0.182.0" // the default of a process
	Baseline = "0.169.0" // the default of a simulation node, which saved scenarios depend on
	Legacy   = "0.142.5"
)

// A release lists how one version of Codex differs from [Baseline]. The differences in frame
// members and methods follow from dialect.
type release struct {
	version string
	dialect wire.Dialect

	startsItemBeforeStatus  bool   // item/started precedes waitingOnApproval
	resolvesPromptsOnAbort  bool   // an interrupt declines a pending command and resolves a pending question
	listsUnexecutedCalls    bool   // the history includes declined commands and pending tool calls
	readsEmptyHistory       bool   // thread/read with turns succeeds on a thread that has none
	reportsSettingsOnRevert bool   // thread/revert sends thread/settings/updated
	reportsReadStateEarly   bool   // thread/readState/changed precedes the response to an interrupt
	omitsChildThreadStart   bool   // the child-thread-events fault sends no thread/started, as for a real sub-agent
	rateLimitAdvice         string // appended to the message of HTTP 429
}

// releases lists the supported releases, newest first.
var releases = func() []release {
	v177 := release{
		version: "0.177.4", dialect: wire.Dialect{Minor: 177},
		startsItemBeforeStatus: true, resolvesPromptsOnAbort: true, listsUnexecutedCalls: true,
		readsEmptyHistory: true, reportsSettingsOnRevert: true, reportsReadStateEarly: true, omitsChildThreadStart: true,
	}
	v182 := v177
	v182.version, v182.dialect.Minor = Current, 182
	v182.rateLimitAdvice = ". Try again later. If this keeps happening, check your provider's rate limits."
	return []release{v182, v177, {version: Baseline}, {version: Legacy, dialect: wire.Dialect{Legacy: true}}}
}()

func listVersions() (versions []string) {
	for _, r := range releases {
		versions = append(versions, r.version)
	}
	return versions
}

// findRelease returns the release with the given version, or [Baseline] if there is none.
func findRelease(version string) release {
	if i := slices.IndexFunc(releases, func(r release) bool { return r.version == version }); i >= 0 {
		return releases[i]
	}
	return findRelease(Baseline)
}
