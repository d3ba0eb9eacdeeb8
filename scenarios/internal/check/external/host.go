// Package external implements [language.ExternalSystem] for hosts that speak the driver protocol.
//
// actions.go and teardown.go are common to every such host. A [Simulation] runs a host that is a [sim.Node], and
// can be searched. A [Live] run has a real or embedded fake agent, which it steps frame by frame.
package external

import (
	"time"

	"github.com/agentsim/agentsim/internal/fake/ctl"
	"github.com/agentsim/agentsim/internal/screen"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// A backend is a running host with its agent.
type backend interface {
	getChecker() *blackbox.Checker
	observe(observation any)
	sendCommand(command driver.Command)
	// controlAgent reports false if command is not enabled.
	controlAgent(command ctl.Command) bool
	// terminateHost ends a [driver.Durable] host. scope is the Text of a [language.Crash].
	terminateHost(cause driver.Cause, scope string)
	// startHost starts the host unless it is running.
	startHost()
	wait(duration time.Duration)
	// waitUntil runs until idle, and then lets time pass until isMet is true or the host has been idle for timeout.
	waitUntil(isMet func() bool, timeout time.Duration)
	// isDone reports whether the run has failed, or cannot continue.
	isDone() bool
}

// A session is the part of an external system that does not depend on its backend.
type session struct {
	backend
	capabilities Capabilities
	// teardownSteps lists, as statements, what the final checks have done.
	teardownSteps []string
}

// shortWait is how long an idle host has to pass a message on, or to update its screen.
const shortWait = 500 * time.Millisecond

// isCaughtUp reports whether the host has passed every message on. Under a fault it must also have finished any
// Stop, so that its reports are observed before the fault is released.
func (s *session) isCaughtUp() bool {
	checker := s.getChecker()
	return !checker.IsDelivering() && (!checker.IsStopping() || checker.InjectedFaults() == nil)
}

var rowKinds = map[driver.Role]screen.Kind{
	driver.User: screen.Message, driver.Agent: screen.Reply, driver.Tool: screen.Tool, driver.Notice: screen.Status,
}

// RenderScreen implements [language.ExternalSystem].
func (s *session) RenderScreen(client int) *screen.Screen {
	reported := s.getChecker().Screen(s.getDevice(client))
	transcript := &screen.Transcript{}
	for _, row := range reported.Rows {
		rendered := screen.Row{Kind: rowKinds[row.Role], Text: row.Text}
		if row.Delivery != driver.DeliveryDelivered {
			rendered.Notice = string(row.Delivery)
		}
		if row.Cause != "" {
			rendered.Text += " [" + string(row.Cause) + "]"
		} else if row.Running {
			rendered.Text += " [running]"
		}
		transcript.Rows = append(transcript.Rows, rendered)
	}
	return &screen.Screen{Transcript: transcript, Working: reported.IsWorking}
}

// formatScreens returns the lines of each device's screen, or nil if the host reports no rows.
func (s *session) formatScreens() (lines []string) {
	if !s.capabilities.Has(driver.Rows) {
		return nil
	}
	lines = s.RenderScreen(0).Lines(false)
	if s.capabilities.Has(driver.Devices) {
		lines = append(append(lines, "(second device)"), s.RenderScreen(1).Lines(false)...)
	}
	return lines
}
