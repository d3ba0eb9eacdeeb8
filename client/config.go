package client

import (
	"maps"
	"slices"
	"time"

	"github.com/agentsim/agentsim/client/internal/transcript"
	"github.com/agentsim/agentsim/clocks"
	"github.com/agentsim/agentsim/internal/bug"
	"github.com/agentsim/agentsim/sim"
)

// Config configures a simulated client. [DefaultConfig] returns the defaults.
type Config struct {
	sim.Frozen

	Name     string // node name, and prefix of operation ids
	Kind     Kind
	Locale   string
	Paired   bool // the host is remote, so requests can time out
	Clock    clocks.Wall
	Timeouts Timeouts
	Bug      bug.Switch
}

// Timeouts holds a client's timeouts and resend delays (TIME-4, TIME-5).
type Timeouts struct {
	Call, PhoneHold, Sender, FirstResend, LastResend time.Duration
}

// DefaultConfig returns the configuration of an English-language client of a local host.
func DefaultConfig(name string, kind Kind) Config {
	return Config{Name: name, Kind: kind, Locale: "en", Timeouts: Timeouts{
		Call: 15 * time.Second, PhoneHold: 20 * time.Second, Sender: 30 * time.Second,
		FirstResend: time.Second, LastResend: 16 * time.Second,
	}}
}

// Kind identifies a client's platform, version and delivery strategy.
type Kind string

// The kinds of client.
const (
	DesktopSender Kind = "desktop-sender"
	DesktopOutbox Kind = "desktop-outbox"
	DesktopOld    Kind = "desktop-old"
	Phone         Kind = "phone"
	PhoneOld      Kind = "phone-old"
)

// IsPhone reports whether k is Phone or PhoneOld.
func (k Kind) IsPhone() bool { return k == Phone || k == PhoneOld }

// IsOld reports whether k is DesktopOld or PhoneOld (MIX-4).
func (k Kind) IsOld() bool { return k == DesktopOld || k == PhoneOld }

// ListLocales returns the desktop's supported locales, sorted.
func ListLocales() []string { return slices.Sorted(maps.Keys(transcript.StopRowText)) }
