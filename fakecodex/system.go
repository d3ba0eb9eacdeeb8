package fakecodex

import (
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/agentsim/agentsim/fakecodex/wire"
	"github.com/agentsim/agentsim/internal/fake/store"
)

// An operatingSystem provides the clock, disk and configuration of a real fakecodex process.
// In a simulation the pointer is nil, and the methods return fixed values.
type operatingSystem struct {
	store        *store.Store
	home         string
	homeVariable string // $CODEX_HOME, which may be empty
	config       configFile

	unsavedChanges map[string][]change // by thread ID
	parkedThreads  map[string]*thread  // by ID, the loaded idle threads that pruneThreads moved out of codex.threads
}

func (sys *operatingSystem) getTimeMs() int64 { return time.Now().UnixMilli() } //nolint:forbidigo // Never called in a simulation.

func (sys *operatingSystem) getHomeVariable() string {
	if sys == nil {
		return ""
	}
	return sys.homeVariable
}

func (sys *operatingSystem) getConfigPath() string {
	if sys == nil {
		return "/config.toml"
	}
	return filepath.Join(sys.home, "config.toml")
}

// buildRolloutPath returns the path at which Codex stores thread id. The fake does not create the file.
func (sys *operatingSystem) buildRolloutPath(id string, createdMs int64) string {
	if sys == nil {
		return ""
	}
	created := time.UnixMilli(createdMs).UTC()
	return filepath.Join(sys.home, "sessions", created.Format("2006/01/02"), created.Format("rollout-2006-01-02T15-04-05-")+id+".jsonl")
}

func (sys *operatingSystem) hasProvider(name string) bool {
	if sys == nil || slices.Contains([]string{"", "openai", "amazon-bedrock", "ollama", "lmstudio"}, name) {
		return true
	}
	_, configured := sys.config.Providers[name]
	return configured
}

const bubblewrapWarning = `{"summary":"Codex could not find bubblewrap on PATH. Install bubblewrap with your OS package manager. ` +
	`See the sandbox prerequisites: https://developers.openai.com/codex/concepts/sandboxing#prerequisites. ` +
	`Codex will use the bundled bubblewrap in the meantime.","details":null}`

// describeServer returns the platform fields of the initialize result, and the notifications that follow it.
func (sys *operatingSystem) describeServer() (server wire.Server, notices []wire.Frame) {
	server = wire.Server{UserAgent: "simulated", Home: "/", Family: "unix", OS: "linux"}
	if sys == nil {
		return server, nil
	}
	server.UserAgent, server.Home = runtime.GOOS+"; "+runtime.GOARCH, sys.home
	switch runtime.GOOS {
	case "windows":
		server.Family, server.OS = "windows", "windows"
	case "darwin":
		server.OS = "macos"
	default:
		if _, err := exec.LookPath("bwrap"); err != nil {
			notices = append(notices, wire.Notice{Name: "configWarning", Params: bubblewrapWarning})
		}
	}
	return server, append(notices, wire.Notice{Name: "remoteControl/status/changed", Params: remoteControlStatus})
}

// loadRecord reads thread id from the store, with no turn in progress. It returns nil if id is not stored.
func (sys *operatingSystem) loadRecord(id string) (*record, error) {
	if sys == nil {
		return nil, nil //nolint:nilnil // A nil record means not found.
	}
	var r record
	if found, err := sys.store.Load(id, &r); !found {
		return nil, err
	}
	for _, c := range sys.unsavedChanges[id] {
		r.applyChange(c)
	}
	r.ID = id
	r = r.withoutRunningTurn()
	return &r, nil
}

// listStoredIDs returns the IDs of the threads in the store.
func (sys *operatingSystem) listStoredIDs() ([]string, error) {
	if sys == nil {
		return nil, nil
	}
	return sys.store.Keys()
}

// lockThread reports false if another process holds the writer lock of thread id.
func (sys *operatingSystem) lockThread(id string) bool {
	if sys == nil {
		return true
	}
	locked, err := sys.store.Lock(id)
	return locked || err != nil // The next saveThreads reports an I/O error.
}

func (sys *operatingSystem) deleteThread(id string) error {
	if sys == nil {
		return nil
	}
	defer sys.store.Unlock(id)
	return sys.store.Delete(id)
}

// saveThreads appends the unsaved changes of each thread to its journal.
func (n *codex) saveThreads() error {
	sys := n.system
	for _, t := range n.threads {
		changes := sys.unsavedChanges[t.ID]
		if !t.Saved || len(changes) == 0 {
			continue
		}
		if t.isLoaded() && !n.isLegacy() {
			sys.lockThread(t.ID) // Cannot conflict: no other process has the ID before the first save.
		}
		if err := sys.store.Append(t.ID, changes, &t.record); err != nil {
			return err
		}
	}
	clear(sys.unsavedChanges)
	n.pruneThreads()
	return nil
}

// maxScannedThreads is the length of codex.threads beyond which idle threads are parked. Every
// step iterates over codex.threads, so parking keeps its cost independent of the idle thread count.
const maxScannedThreads = 16

// pruneThreads evicts unloaded threads, which another process may modify, and parks excess idle threads.
func (n *codex) pruneThreads() {
	var retained []*thread
	hasPersistent := false // isHiddenThread needs one persistent thread to remain in n.threads.
	for _, t := range n.threads {
		isIdle := t.turn == nil && len(t.terminals) == 0
		switch {
		case !t.isLoaded():
			n.system.store.Unlock(t.ID)
		case isIdle && len(retained) >= maxScannedThreads && (hasPersistent || t.Details.Ephemeral):
			n.system.parkedThreads[t.ID] = t
		default:
			retained = append(retained, t)
			hasPersistent = hasPersistent || !t.Details.Ephemeral
		}
	}
	n.threads = retained
}

// unparkThread moves thread id back to n.threads, if it is parked.
func (n *codex) unparkThread(id string) {
	if n.system == nil {
		return
	}
	if t := n.system.parkedThreads[id]; t != nil {
		delete(n.system.parkedThreads, id)
		n.threads = append(n.threads, t)
	}
}

// listCachedThreads returns a new slice of n.threads followed by the parked threads in ID order.
func (n *codex) listCachedThreads() []*thread {
	threads := slices.Clone(n.threads)
	if n.system != nil {
		for _, id := range slices.Sorted(maps.Keys(n.system.parkedThreads)) {
			threads = append(threads, n.system.parkedThreads[id])
		}
	}
	return threads
}
