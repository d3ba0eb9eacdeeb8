package fake

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"

	"github.com/agentsim/agentsim/internal/agent"
	"github.com/agentsim/agentsim/internal/fake/ctl"
)

var sampleProgram = Program{Name: "toy", Versions: []string{"1"}, Faults: []agent.Fault{{Name: "chatter"}}, Dialect: Dialect{
	ListPoints: func() []string { return []string{"in:turn/interrupt", "out:turn/started", "out:result:success"} },
}}

const sampleConfig = `# every kind of operand
version 1
fault huge-line 70000 before=result turn=2 times=always
rule "a = b" 'ask: make deploy'
inject '{"a":"b=c"}' after=turn/started
release after=in:turn/interrupt
`

func TestParseConfigAcceptsEncodingsAndWhitespace(t *testing.T) {
	expected := []ctl.Command{
		{Verb: ctl.Version, Name: "1"},
		{Verb: ctl.Fault, Name: "huge-line", Value: "70000", When: ctl.When{Before: "result", Turn: 2, Times: ctl.Always}},
		{Verb: ctl.Rule, Name: "a = b", Value: "ask: make deploy"},
		{Verb: ctl.Inject, Name: `{"a":"b=c"}`, When: ctl.When{After: "turn/started"}},
		{Verb: ctl.Release, When: ctl.When{After: "in:turn/interrupt"}},
	}
	for _, text := range []string{
		sampleConfig,
		"\xff\xfe" + strings.Join(strings.Split(sampleConfig, ""), "\x00") + "\x00",
		strings.ReplaceAll(sampleConfig, "\n", "\r"),
		"\ufeff" + strings.ReplaceAll(sampleConfig, "\n", " \t\r\n\r\n  "),
		strings.NewReplacer("fault huge-line ", "FAULT\tHuge-Line\t", "times=always", "Times=ALWAYS").Replace(strings.TrimSpace(sampleConfig)),
	} {
		actual, err := sampleProgram.parseConfig("toy.conf", text, io.Discard)
		require.NoError(t, err)
		require.Empty(t, cmp.Diff(expected, actual), "-expected +actual")
	}
}

func TestConfigErrors(t *testing.T) {
	for line, expected := range map[string]string{
		"falt chatter":                     `unknown verb "falt"`,
		"fault":                            "fault needs NAME",
		"fault chatter 3":                  "takes no value",
		"fault chatter nth=2":              "nth= needs before= or after=",
		"fault huge-line 9999999999":       "not a number of bytes",
		"hold before=a after=b":            "not both",
		"hold when=now":                    `unknown key "when"`,
		"rule deploy 'shout: go'":          "does not begin with",
		"version 2":                        `no version "2"; it has 1`,
		"hold befor=result":                `"befor"; the closest is "before"`,
		"hold after=turn/startd":           `no point "turn/startd"; the closest is "turn/started"`,
		"hold after=result|result:sucess":  `the closest is "result:success"`,
		"hold after=process:exit":          "valid only for wait",
		"fault chater":                     `the closest name is "chatter"`,
		"rule “deploy” 'say: ok'":          "typographic quote “",
		"hold text=‘slow’":                 "typographic quote ‘",
		"rule don't \"say: ok\"":           "invalid quoting",
		"kill 256":                         "status from 0 to 255",
		"inject 'open":                     "Unterminated",
		strings.Repeat("#", maxConfigSize): "larger than 1 MiB",
	} {
		dir := ctl.Dir(t.TempDir())
		require.NoError(t, os.WriteFile(dir.ConfigPath(sampleProgram.Name), []byte("\n"+line), 0o600))
		_, err := sampleProgram.readConfig(dir, io.Discard)
		require.ErrorContains(t, err, expected)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(sampleConfig)
	f.Fuzz(func(t *testing.T, text string) {
		commands, err := sampleProgram.parseConfig("toy.conf", text, io.Discard)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "toy.conf:"))
		}
		for _, command := range commands {
			reparsed, err := sampleProgram.parseLine(formatLine(command))
			require.NoError(t, err)
			require.Empty(t, cmp.Diff(command, reparsed), "-expected +actual")
		}
	})
}
