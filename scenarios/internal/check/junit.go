package check

import (
	"encoding/xml"
	"fmt"
	"slices"
	"time"

	"github.com/agentsim/agentsim/sim"
)

type (
	junitSuite struct {
		XMLName  xml.Name    `xml:"testsuite"`
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Seconds  string      `xml:"time,attr"`
		Cases    []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Seconds string        `xml:"time,attr"`
		Failure *junitMessage `xml:"failure"`
		Error   *junitMessage `xml:"error"`
		Skipped *junitMessage `xml:"skipped"`
	}
	junitMessage struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// FormatJUnit returns a suite with a test case for each cell of r, and one for err if that is not nil. An
// inconclusive cell is an error. A cell that does not count, or whose finding is accepted, is skipped.
func (r *Report) FormatJUnit(err error) []byte {
	suite := junitSuite{Name: "agentsim check", Seconds: formatSeconds(r.elapsed)}
	for _, cell := range r.Results {
		c := newJUnitCase(cell.Name, cell.elapsed)
		switch {
		case slices.Contains(r.Violations, cell.finding):
			c.Failure = &junitMessage{Message: cell.Finding, Text: cell.finding.String()}
			suite.Failures++
		case cell.Verdict == sim.VerdictInconclusive:
			c.Error = &junitMessage{Message: "inconclusive: " + r.Inconclusive[cell.Name]}
			suite.Errors++
		case cell.Verdict == sim.VerdictFailed:
			c.Skipped = &junitMessage{Message: "accepted: " + cell.Finding}
			suite.Skipped++
		case cell.Missed != nil:
			c.Skipped = &junitMessage{Message: fmt.Sprintf("not checked: %q did not happen", cell.Missed)}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	if err != nil {
		c := newJUnitCase("check", 0)
		c.Error = &junitMessage{Message: err.Error()}
		suite.Cases = append(suite.Cases, c)
		suite.Errors++
	}
	suite.Tests = len(suite.Cases)
	text, _ := xml.MarshalIndent(suite, "", "  ") // These types always marshal.
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text)
}

func newJUnitCase(name string, elapsed time.Duration) junitCase {
	return junitCase{Name: name, Class: "agentsim.check", Seconds: formatSeconds(elapsed)}
}

func formatSeconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
