package external

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agentsim/agentsim/internal/spelling"
	"github.com/agentsim/agentsim/scenarios/checks/blackbox"
	"github.com/agentsim/agentsim/scenarios/hostcheck/driver"
)

// ErrProtocol marks an error that makes it impossible to check the host.
var ErrProtocol = errors.New("the host violated the check's protocol")

const maxTimeout = time.Hour

// ValidatePolicy returns an error if p has an unknown trait, several Stop policies, or an invalid timeout.
func ValidatePolicy(p blackbox.Policy) error {
	var stopPolicies []driver.Trait
	for _, trait := range p.Traits {
		if err := validateChoice("trait", trait, driver.Traits...); err != nil {
			return err
		}
		isStopPolicy := trait == driver.StopClearsQueue || trait == driver.StopKeepsQueue || trait == driver.StopPausesQueue
		if isStopPolicy && !slices.Contains(stopPolicies, trait) {
			stopPolicies = append(stopPolicies, trait)
		}
	}
	switch {
	case len(stopPolicies) > 1:
		return fmt.Errorf("declare %s or %s, not both", stopPolicies[0], stopPolicies[1])
	case p.Timeout < 0 || p.Timeout > maxTimeout:
		return fmt.Errorf("timeout must be between 0 and %v, got %v", maxTimeout, p.Timeout)
	}
	return nil
}

// ValidateReport returns an error if r violates the driver protocol.
func ValidateReport(r driver.Report) error {
	if r.ID == "" && (r.Event == driver.End || r.Event == driver.Ask || r.Event == driver.Unask) {
		return fmt.Errorf(`%q needs an "id"`, r.Event)
	}
	err := validateOptional("device", r.Device, driver.SecondDevice)
	for _, row := range r.Rows {
		err = cmp.Or(err, validateRow(row))
	}
	switch {
	case err != nil:
		return err
	case r.Event == driver.Ready && (r.TimeoutMS < 0 || r.TimeoutMS > maxTimeout.Milliseconds()):
		return fmt.Errorf("timeout_ms must be between 0 and %d, got %d", maxTimeout.Milliseconds(), r.TimeoutMS)
	case r.Event == driver.Ready:
		return ValidatePolicy(blackbox.Policy{Traits: r.Traits})
	case r.Event == driver.End:
		return validateChoice("outcome", r.Outcome, driver.Completed, driver.Stopped, driver.Failed, driver.Joined, driver.Undelivered, driver.Unknown)
	}
	return validateChoice("event", r.Event, driver.Ready, driver.End, driver.Text, driver.Ask, driver.Unask, driver.State, driver.Show)
}

func validateRow(row driver.Row) error {
	return cmp.Or(
		validateChoice("role", row.Role, driver.User, driver.Agent, driver.Tool, driver.Notice),
		validateOptional("delivery", row.Delivery, driver.DeliveryPending, driver.DeliveryDelivered, driver.DeliveryStopped,
			driver.DeliveryUndelivered, driver.DeliveryUnknown, driver.DeliveryPaused, driver.DeliveryReturned),
		validateOptional("cause", row.Cause, driver.CauseStop, driver.CauseQuit, driver.CauseUpdate, driver.CauseCrash,
			driver.CauseAgentExit, driver.CauseError),
	)
}

func validateOptional[T ~string](member string, value T, choices ...T) error {
	if value == "" {
		return nil
	}
	return validateChoice(member, value, choices...)
}

func validateChoice[T ~string](member string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return fmt.Errorf("unknown %s %.60q. %s", member, value, spelling.Suggest(string(value), names))
}
