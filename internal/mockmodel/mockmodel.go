// Package mockmodel is a mock of the model API that a real agent calls. It serves OpenAI's Responses API and
// Anthropic's Messages API on loopback, and interprets the same prompts as the fakes.
package mockmodel

import (
	"encoding/json/v2"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentsim/agentsim/internal/recording"
)

// A Model is a running mock server.
type Model struct {
	URL string
	// HomeDirectory and WorkingDirectory are the agent's, for the paths of "read:" and "edit:" steps.
	// Set them before the first request.
	HomeDirectory, WorkingDirectory string

	server       *http.Server
	serveDone    chan struct{}
	requestCount atomic.Int64

	mu            sync.Mutex
	released      chan struct{}
	conversations map[string]conversation // by agentHeader
	codexThreads  map[string]codexThread  // by thread ID
}

// maxRequestBytes is the maximum size of a request body.
const maxRequestBytes = 64 << 20

// Start starts a mock server on a free loopback port.
func Start() (*Model, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &Model{URL: "http://" + listener.Addr().String(), serveDone: make(chan struct{}), released: make(chan struct{}), conversations: map[string]conversation{}, codexThreads: map[string]codexThread{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/responses", m.serveResponses)
	routes.HandleFunc("POST /v1/messages", m.serveMessages)
	m.server = &http.Server{Handler: http.MaxBytesHandler(routes, maxRequestBytes), ReadHeaderTimeout: time.Minute}
	go func() {
		defer close(m.serveDone)
		_ = m.server.Serve(listener) // Serve returns only after Close.
	}()
	return m, nil
}

// Close stops the server and aborts its open streams.
func (m *Model) Close() {
	_ = m.server.Close()
	<-m.serveDone
}

// Release completes the streams that "hold:" prompts keep open.
func (m *Model) Release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.released)
	m.released = make(chan struct{})
}

// PrepareHome configures the empty directory home for either agent. It returns the complete environment in
// which the agent uses the model at url, with no account and no telemetry.
func PrepareHome(home, url string) ([]string, error) {
	codexHome := filepath.Join(home, ".codex")
	if err := os.MkdirAll(codexHome, 0o700); err != nil {
		return nil, err
	}
	config := fmt.Sprintf(codexConfig, url+"/v1")
	return []string{
		"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=" + home, "USERPROFILE=" + home, "CODEX_HOME=" + codexHome,
		"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
	}, os.WriteFile(filepath.Join(codexHome, "config.toml"), []byte(config), 0o600)
}

const codexConfig = `approval_policy = "on-request"
check_for_update_on_startup = false
compact_prompt = "say: summary"
model = "mock-model"
model_provider = "mock"
sandbox_mode = "read-only"
web_search = "disabled"

analytics = { enabled = false }
feedback = { enabled = false }
features = { apps = false, plugins = false, remote_plugin = false, shell_snapshot = false }

[model_providers.mock]
base_url = %q
name = "mock"
request_max_retries = 0
stream_max_retries = 0
wire_api = "responses"
`

type object = map[string]any

// A stream is one reply as server-sent events.
type stream struct {
	w        http.ResponseWriter
	r        *http.Request
	released <-chan struct{}
	idSuffix string
}

// openStream decodes the body of r into request. On failure it responds with status 400 and reports false.
func (m *Model) openStream(w http.ResponseWriter, r *http.Request, request any) (stream, bool) {
	if err := json.UnmarshalRead(r.Body, request, recording.WireOptions); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return stream{}, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return stream{w: w, r: r, released: m.released, idSuffix: fmt.Sprintf("%08x", m.requestCount.Add(1))}, true
}

func (s stream) sendEvent(kind string, event object) {
	event["type"] = kind
	s.w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(s.w, "event: %s\ndata: %s\n\n", kind, encodeJSON(event))
}

func (s stream) writeJSON(status int, body string) {
	s.w.Header().Set("Content-Type", "application/json")
	s.w.WriteHeader(status)
	fmt.Fprint(s.w, body)
}

// flushAndWait is the only flush within a reply. With more flushes, machine load would determine how much of
// the reply an agent had read when its host reacted to the first event.
func (s stream) flushAndWait() {
	_ = http.NewResponseController(s.w).Flush() // The agent may have disconnected.
	s.waitForRelease()
}

func (s stream) waitForRelease() {
	select {
	case <-s.released:
	case <-s.r.Context().Done():
	}
}

func encodeJSON(value any) string {
	text, _ := json.Marshal(value, recording.WireOptions, json.Deterministic(true)) // value contains only JSON-encodable types.
	return string(text)
}

// parseHTTPStatus parses the HTTP error status at the start of text, the argument of a "fail:" prompt.
func parseHTTPStatus(text string) (int, bool) {
	first, _, _ := strings.Cut(text, " ")
	status, err := strconv.Atoi(first)
	return status, err == nil && status >= 400 && status <= 599
}

func newColourOptions() []object {
	return []object{{"label": "Red", "description": "Red"}, {"label": "Blue", "description": "Blue"}}
}

// titleJSON is the reply to a request for structured output, which hosts send to generate a chat title.
const titleJSON = `{"title":"A chat"}`
