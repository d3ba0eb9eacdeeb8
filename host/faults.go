package host

import "github.com/agentsim/agentsim/sim"

// A Fault describes a failure that can be injected into the host.
type Fault struct{ Name, Help string }

// Faults lists the host's faults.
var Faults = []Fault{{Name: sim.Slow, Help: "A host timeout fires before a message in flight is delivered."}}

func defineFault(name, help string) string {
	Faults = append(Faults, Fault{Name: name, Help: help})
	return name
}

// Names of the host's faults.
var (
	LoseRequest      = defineFault("lose-request", "A client's request never arrives (paired hosts).")
	LoseAnswer       = defineFault("lose-answer", "A response never reaches its client (paired hosts).")
	AnswerUnknown    = defineFault("outcome-unknown", "A send is refused as outcome unknown, before recording it or, with after-recording, after.")
	FailWrite        = defineFault("fail-write", "A request's journal write fails, so that it is refused.")
	FailReceipt      = defineFault("fail-receipt", "A Stop's receipt is not written.")
	LoseRecord       = defineFault("lose-record", "A send's receipt is written and its journal record is lost.")
	FailAgentWrite   = defineFault("fail-agent-write", "A write to the agent provably fails.")
	DelayCleanup     = defineFault("delay-cleanup", "The cleanup after an agent's exit is delayed.")
	UnreadableTasks  = defineFault("unreadable-tasks", "The list of background tasks cannot be read.")
	SlowSettings     = defineFault("slow-settings", "A launch takes 2 s to decide whether to resume.")
	SlowCapabilities = defineFault("slow-capabilities", "A subscriber receives the host's capabilities 2 s late.")
	FutureVia        = defineFault("future-via", "A withdrawn steer has a via value that no client recognizes.")
	FailStartRecord  = defineFault("fail-start-record", "A runtime cannot record its start.")
	FailEndRecord    = defineFault("fail-end-record", "A runtime cannot record its exit cause.")
	FailDeleteRecord = defineFault("fail-delete-record", "A runtime that cannot record its exit cause also cannot delete its record.")
	DamageRecord     = defineFault("damage-record", "The previous runtime's record is corrupt at startup.")
	UnstampedOwner   = defineFault("unstamped-owner", "A child's owner record has no runtime ID, like the records of older builds and terminals.")
	KillDuringQuit   = defineFault("kill-during-quit", "The host is killed in the middle of a quit.")
)
