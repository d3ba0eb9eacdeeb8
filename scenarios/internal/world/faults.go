package world

import (
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/scenarios/observe"
	"github.com/agentsim/agentsim/sim"
)

// faultEffects maps each fault that changes the checks' expectations to its effect.
var faultEffects = map[string]observe.FaultEffect{
	sim.ResistKill:        observe.ExitUnconfirmed,
	sim.Slow:              observe.LinkFault,
	host.LoseRequest:      observe.LinkFault,
	host.LoseAnswer:       observe.LinkFault,
	host.FailReceipt:      observe.ReceiptLost,
	host.LoseRecord:       observe.SubmissionLost,
	host.SlowCapabilities: observe.CapabilitiesLate,
	host.FailStartRecord:  observe.RecordUnwritten,
	host.FailEndRecord:    observe.RecordUnwritten,
	host.FailDeleteRecord: observe.RecordUndeletable,
	host.DamageRecord:     observe.RecordDamaged,
	host.UnstampedOwner:   observe.RecordUnwritten,
	host.KillDuringQuit:   observe.KilledDuringQuit,
}

// Faults lists the faults of node, which is [Host] or an agent's name.
func Faults(node string) []host.Fault {
	if node == Host {
		return host.Faults
	}
	faults := []host.Fault{{Name: sim.ResistKill, Help: "The process survives a kill, so the host cannot confirm its exit."}}
	for _, f := range LookupAgent(node).Program.Faults {
		faults = append(faults, host.Fault{Name: f.Name, Help: f.Help})
	}
	return faults
}

// FaultNames lists the names of [Faults].
func FaultNames(node string) (names []string) {
	for _, f := range Faults(node) {
		names = append(names, f.Name)
	}
	return names
}
