package fakeclaude

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakeclaude/wire"
	"github.com/agentsim/agentsim/internal/agent"
)

// lineTemplates are valid input lines that the fuzzer selects by letter. $ID is replaced by the id of the
// agent's latest request, and $N by the line number.
var lineTemplates = func() (lines []string) {
	addFrame := func(frame wire.Frame) { lines = append(lines, string(new(wire.Encoder).Encode(frame))) }
	for _, text := range []string{"say: a", "hold: a", "hold:", "ask: touch a", "ask: sleep 9", "background: sleep 5", "question: Q", "fail: 500", "/compact", "/clear"} {
		addFrame(newMessage("$N", text))
	}
	addFrame(wire.Message{UUID: "$N", Text: "now", Priority: wire.Now})
	addFrame(wire.Message{Content: `"bare"`, NoQuery: true})
	addFrame(newMessage("1", "again"))
	addFrame(wire.Withdraw{UUID: "2"})
	addFrame(interruptRequest)
	addFrame(interruptAndCancelQueued)
	addFrame(wire.Request{Subtype: "end_session"})
	addFrame(wire.Initialize{Options: allHooks})
	addFrame(wire.Initialize{Options: `{"sdkMcpServers":["calc"],"disallowedTools":["Bash"]}`})
	addFrame(wire.Failure{ID: "$ID"})
	for _, body := range []wire.JSON{`{}`, `{"behavior":"allow"}`, `{"behavior":"deny","message":"","interrupt":true}`, `{"decision":"block"}`, `{"continue":false}`} {
		addFrame(wire.Success{ID: "$ID", Body: body})
	}
	for _, text := range []string{
		"think: a ;; cut: b ;; full: hold ;; run: echo c", "read: a ++ question: Q ++ edit: b", "run: sleep 5 ++ run: sleep 9 ++ plan: a",
		"spawn: ask: touch a ++ delegate: hold: b", "delegate: spawn: read: a ;; spawn: delegate: run: sleep 5", "spawn: fail: a ;; mcp: b",
	} {
		addFrame(newMessage("$N", text))
	}
	addFrame(wire.Initialize{Options: `{"hooks":{"PermissionRequest":[{"hookCallbackIds":["h"]}]}}`})
	addFrame(wire.Initialize{Options: `{"sdkMcpServers":["demo"],"sdkMcpServerManifests":{"demo":{"toolsListResult":{"tools":[{"name":"echo"}]}}}}`})
	return lines
}()

// FuzzInput sends arbitrary lines to a process. In a line that is not a JSON object, each letter selects a
// line template, and the expanded lines are sent in one write.
func FuzzInput(f *testing.F) {
	f.Add("a\nd\nbk\nv\no\nf\nv\nim\nj")
	f.Add("r\nd\nu\nu\nv\nk\nx\ny\nq")
	f.Add("s\ng\nu\nu\nu\nv\nep\n{not json")
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var lines []string
		for range 12 {
			lines = append(lines, lineTemplates[random.IntN(len(lineTemplates))])
		}
		f.Add(strings.Join(lines, "\n"))
	}
	for _, template := range lineTemplates {
		f.Add("r\nd\nu\n" + template)
	}
	f.Fuzz(func(t *testing.T, text string) {
		synctest.Test(t, func(t *testing.T) {
			in := newInstallation(t)
			p := in.launchProcess(wire.Launch{Partial: true, States: wire.SDKStates})
			requests := make(chan string, 1)
			var reader sync.WaitGroup
			reader.Go(func() { readFrames(t, p, requests) })
			id, lineNumber := "", 0
			for line := range strings.Lines(text) {
				var written strings.Builder
				for _, template := range expandLine(line) {
					lineNumber++
					written.WriteString(strings.NewReplacer("$ID", id, "$N", fmt.Sprint(lineNumber)).Replace(template) + "\n")
				}
				_, _ = io.WriteString(p, written.String()) // The process may have exited.
				synctest.Wait()
				select {
				case id = <-requests:
				default:
				}
			}
			require.NoError(t, p.Close())
			for range 2 * lineNumber { // Each line may have started two held replies that follow a sleeping command.
				time.Sleep(time.Hour)
				in.Release(agent.Streams)
			}
			reader.Wait() // synctest reports a deadlock if the process never exits.
			require.Contains(t, []int{0, 1}, p.Wait())
		})
	})
}

func expandLine(line string) (lines []string) {
	if strings.HasPrefix(line, "{") {
		return []string{line}
	}
	for _, letter := range []byte(strings.TrimSpace(line)) {
		lines = append(lines, lineTemplates[int(letter-'a')%len(lineTemplates)])
	}
	return lines
}

// readFrames checks that every output line is a frame, and stores the latest request id in latestRequestID.
func readFrames(t *testing.T, output io.Reader, latestRequestID chan string) {
	t.Helper()
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		frame, err := wire.DecodeOutput(line)
		assert.NoError(t, err) //nolint:testifylint // require must not be called outside the test's goroutine.
		if id := getRequestID(frame); id != "" {
			select {
			case <-latestRequestID:
			default:
			}
			latestRequestID <- id
		}
	}
}
