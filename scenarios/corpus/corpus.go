// Package corpus holds the built-in scenario files: the required cases, a scenario for each rule and
// known limit, live QA runs, and the ordering that a sweep finds for each historical bug.
package corpus

import "embed"

// Files contains the scenarios as DIRECTORY/NAME.scenario.
//
//go:embed */*.scenario
var Files embed.FS
