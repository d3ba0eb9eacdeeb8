package matrix

import (
	_ "embed"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/agentsim/agentsim/scenarios/internal/world"
)

//go:embed cases.txtar
var caseArchive []byte

// buildCaseCells returns the cells of cases.txtar: scenarios that need two faults, repeated text, a locale or a second client.
func buildCaseCells() (cells []Cell) {
	for _, file := range txtar.Parse(caseArchive).Files {
		// A section header is the case name, then the agents, clients and profiles to cross it with.
		header := strings.Fields(file.Name)
		for agent := range strings.SplitSeq(strings.Replace(header[1], "*", strings.Join(world.AgentNames(), ","), 1), ",") {
			for client := range strings.SplitSeq(header[2], ",") {
				for profile := range strings.SplitSeq(header[3], ",") {
					cells = append(cells, buildCaseCell(header[0], configuration{agent: agent, client: client, profile: profile}, string(file.Data)))
				}
			}
		}
	}
	return cells
}

func buildCaseCell(name string, c configuration, text string) Cell {
	return Cell{
		Name: strings.Join([]string{c.agent, c.client, c.profile, name}, "/"),
		Axes: map[string]string{"agent": c.agent, "client": c.client, "profile": c.profile, "case": name},
		Text: func() string {
			body := strings.NewReplacer("AGENT", c.agent, "KIND", c.client).Replace(strings.TrimSpace(text))
			return strings.Join(append(c.formatSettings(), "set page-size 2", "set watched", body), "\n")
		},
	}
}
