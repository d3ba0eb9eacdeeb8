package fakecodex_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/fakecodex/wire"
)

// listParamNames returns the parameter names in s, by method.
func listParamNames(t *testing.T, s schema) map[string][]string {
	t.Helper()
	params := map[string][]string{}
	for _, request := range s.requests.OneOf {
		method := request.Properties.Method.Enum[0]
		params[method] = slices.Collect(maps.Keys(s.requests.Definitions[filepath.Base(request.Properties.Params.Ref)].Properties))
	}
	return params
}

// newErrorProbe returns a function that sends a request and returns its error message, or "".
func newErrorProbe(t *testing.T, in io.Writer, out io.Reader) func(method, params string) string {
	t.Helper()
	reader := bufio.NewReader(out)
	var codec wire.Codec
	fmt.Fprintf(in, "%s\n", codec.Encode(wire.Request{ID: "0", Params: initializeParams}))
	return func(method, params string) string {
		fmt.Fprintf(in, `{"id":1,"method":%q,"params":%s}`+"\n", method, params)
		for {
			line, err := reader.ReadBytes('\n')
			require.NoError(t, err)
			var frame struct {
				ID    int
				Error struct{ Message string }
			}
			if json.Unmarshal(line, &frame) == nil && frame.ID == 1 {
				return frame.Error.Message
			}
		}
	}
}

func startRealProbe(t *testing.T, program string) func(method, params string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, "app-server")
	cmd.Env = []string{"HOME=" + t.TempDir()}
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _, _ = stdin.Close(), cmd.Wait() })
	return newErrorProbe(t, stdin, stdout)
}

var updateMethods = flag.Bool("update-methods", false, "regenerate wire/methods from the real Codex")

const methodTableHeader = `# Generated from Codex %s by "go test ./fakecodex -run MethodTable -update-methods". Do not edit.
# The request methods, in the order of Codex's error message. requests.txt describes the flags.
`

// The schema provides the flags. The order, and the methods that the schema omits, come from an error message.
func TestRealCodexMethodTable(t *testing.T) {
	forEachRealCodex(t, func(t *testing.T, version, program string) { //nolint:thelper // The closure is the test body.
		flagsByMethod := map[string]string{}
		for _, request := range generateSchema(t, program, "--experimental").requests.OneOf {
			method := request.Properties.Method.Enum[0]
			flagsByMethod[method] = "*"
			if !slices.Contains(request.Required, "params") {
				flagsByMethod[method] += "?"
			}
		}
		for _, request := range generateSchema(t, program).requests.OneOf {
			method := request.Properties.Method.Enum[0]
			flagsByMethod[method] = strings.TrimPrefix(flagsByMethod[method], "*")
		}
		expected := fmt.Appendf(nil, methodTableHeader, version)
		_, methods, _ := strings.Cut(startRealProbe(t, program)("unknown", "{}"), "expected one of ")
		for method := range strings.SplitSeq(strings.ReplaceAll(methods, "`", ""), ", ") {
			expected = fmt.Appendln(expected, method+flagsByMethod[method])
		}
		path := filepath.Join("wire", "methods", strings.Split(version, ".")[1]+".txt")
		if *updateMethods {
			require.NoError(t, os.WriteFile(path, expected, 0o600))
		}
		actual, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, string(expected), string(actual))
	})
}

func TestRealCodexParamErrorsMatch(t *testing.T) {
	forEachRealCodex(t, func(t *testing.T, version, program string) { //nolint:thelper // The closure is the test body.
		h := newTestHost(t, version)
		process := h.Launch(h.args...)
		probeReal, probeFake := startRealProbe(t, program), newErrorProbe(t, process, process)

		require.Equal(t, probeReal("unknown", "{}"), probeFake("unknown", "{}"), "the list of methods")
		comparisonCount := 0
		for method, names := range listParamNames(t, generateSchema(t, program, "--experimental")) {
			if strings.Contains(probeFake(method, "{}"), "does not implement") {
				continue
			}
			for _, name := range names {
				for _, value := range []string{"1.5", "-1", "true", "null", `"x"`, `""`} {
					params := fmt.Sprintf(`{%q:%s}`, name, value)
					expected := probeReal(method, params)
					if strings.HasPrefix(expected, "Invalid request: ") {
						assert.Equal(t, expected, probeFake(method, params), "%s %s", method, params)
						comparisonCount++
					}
				}
			}
		}
		t.Logf("compared %d error messages", comparisonCount)
		require.Positive(t, comparisonCount)
	})
}
