package process

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/agentsim/agentsim/internal/supervisor"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
	"github.com/agentsim/agentsim/scenarios/internal/check/external"
	"github.com/agentsim/agentsim/scenarios/internal/language"
)

// A driverHost is a host that speaks the driver protocol. It implements [external.DurableHost].
type driverHost struct {
	*hostSupervisor
	current                  *instance
	isTerminating, wasKilled atomic.Bool
}

func startDriver(h *hostSupervisor) (external.LiveHost, error) {
	d := &driverHost{hostSupervisor: h}
	return d, d.Restart()
}

func (d *driverHost) Restart() (err error) {
	d.isTerminating.Store(false)
	d.wasKilled.Store(false)
	d.current, err = d.startInstance(d.handleLine, func(_ *instance, status string) {
		if d.isTerminating.Load() {
			d.emit(external.HostStopped{WasKilled: d.wasKilled.Load()})
		} else {
			d.emit(blackbox.HostExited{Status: status})
		}
	})
	return err
}

func (d *driverHost) handleLine(_ *instance, line []byte) {
	report, err := parseReport(line)
	switch {
	case err == nil:
		d.emit(report)
	case !d.isTerminating.Load(): // A kill may truncate the last line.
		d.emit(fmt.Errorf("%w: it wrote %.100q: %w", external.ErrProtocol, d.redact(string(line)), err))
	}
}

func (d *driverHost) SendCommand(command driver.Command) { d.current.writeJSON(command) }

var crashScopes = map[string]supervisor.Scope{
	"": supervisor.TreeExceptCopies, language.CrashMainProcess: supervisor.Leader, language.CrashAllProcesses: supervisor.Tree,
}

// defaultQuitTimeout is how long an idle host that declares no timeout may outlive its input before SIGTERM.
const defaultQuitTimeout = 2 * time.Second

func (d *driverHost) Terminate(cause driver.Cause, scope string, policy blackbox.Policy) {
	i := d.current
	d.isTerminating.Store(true)
	if cause == driver.CauseCrash {
		i.tree.Signal(crashScopes[scope], syscall.SIGKILL)
		return
	}
	i.CloseInput()
	d.workers.Go(func() {
		if d.waitForExit(i, min(cmp.Or(policy.Timeout, defaultQuitTimeout), policy.MinTimeout())+time.Second) {
			return
		}
		i.tree.Signal(supervisor.Leader, syscall.SIGTERM)
		if !d.waitForExit(i, policy.MaxIdleTime()) {
			d.wasKilled.Store(true)
			i.tree.Signal(supervisor.Tree, syscall.SIGKILL)
		}
	})
}

func parseReport(line []byte) (driver.Report, error) {
	var report driver.Report
	line = bytes.TrimPrefix(line, byteOrderMark)
	// Corrupted text is a finding about the host, not an error of its driver.
	if err := json.Unmarshal(line, &report, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return report, err
	}
	return report, external.ValidateReport(report)
}
