// Package language compiles and executes the statements of a scenario file.
//
// Each kind of statement is a row in a table of verbs (settings.go, client.go, control.go, expect*.go,
// find.go), which drives the parser, the help, the docs and the Go API. [Compile] turns a file into a
// [Program], and a [Runner] executes it on the built-in host or on an [ExternalSystem].
package language

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/agentsim/agentsim/client"
	"github.com/agentsim/agentsim/host"
	"github.com/agentsim/agentsim/scenarios/internal/syntax"
	"github.com/agentsim/agentsim/scenarios/internal/world"
	"github.com/agentsim/agentsim/sim"
)

// A Program is a compiled scenario. It is immutable.
type Program struct {
	world.Config
	file          *syntax.File
	steps         []step
	raceIndex     int // index of the race block in steps, or -1
	symptom       symptomMonitor
	sentTexts     []string // message texts of the statements compiled so far
	expectedMarks []expectedMark
	usesAgentLog  bool  // an expect statement needs the logMonitor's log
	modelError    error // the first statement that the built-in host cannot execute
}

// A step is a compiled statement.
type step struct {
	syntax.Statement
	action  Action
	verb    *verb              // nil for a block or a node step
	execute func(*Runner) bool // nil for a block, a node step, or a verb that takes effect at compile time
	threads [][]step
}

// Compile parses and validates the scenario in source. path is used in error messages.
func Compile(path string, source io.Reader) (*Program, error) {
	file, err := syntax.Parse(path, source)
	if err != nil {
		return nil, err
	}
	p := &Program{file: file, raceIndex: -1, Host: host.DefaultConfig(world.Agents[0].Agent)}
	for _, statement := range file.Statements {
		if err := p.addStatement(statement); err != nil {
			return nil, err
		}
	}
	if p.steps == nil {
		return nil, file.Errorf(1, `Try "agentsim new" for a starter.`, "the scenario has no steps")
	}
	if err := p.validateMayStatements(); err != nil {
		return nil, err
	}
	return p, nil
}

// CompileFile compiles the scenario file at path.
func CompileFile(path string) (*Program, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Compile(path, file)
}

// ValidateForModel returns an error if the built-in host cannot execute the program.
func (p *Program) ValidateForModel() error { return p.modelError }

// ListSettings returns the "set" statements, which configure only the built-in host and clients.
func (p *Program) ListSettings() (statements []string) {
	for _, statement := range p.file.Statements {
		if statement.Keyword(0) == "set" {
			statements = append(statements, p.formatLocation(statement.Line)+": "+statement.String())
		}
	}
	return statements
}

// Path returns the path that was passed to [Compile].
func (p *Program) Path() string { return p.file.Path }

// String returns the program's source.
func (p *Program) String() string { return strings.Join(p.file.Lines, "\n") + "\n" }

// HasRace reports whether the program has a race block.
func (p *Program) HasRace() bool { return p.raceIndex >= 0 }

// HasFind reports whether the program has find statements.
func (p *Program) HasFind() bool { return p.symptom.client != "" }

func (p *Program) addStatement(statement syntax.Statement) error {
	if isSetting(statement) {
		if p.steps != nil {
			return p.file.Errorf(statement.Line, "Move it above the first step.", "%q is a setting and cannot follow a step", statement.Keyword(0))
		}
		_, err := p.compileStatement(statement, false)
		return err
	}
	if p.Clients == nil {
		p.Clients = append(p.Clients, client.DefaultConfig("desk", client.DesktopSender))
	}
	compiled, err := p.compileStatement(statement, false)
	if statement.Keyword(0) == "race" && err == nil {
		if p.raceIndex >= 0 {
			return p.file.Errorf(statement.Line, `Join the two with "meanwhile", or split the file.`, "a scenario has at most one race block")
		}
		p.raceIndex = len(p.steps)
	}
	p.steps = append(p.steps, compiled)
	return err
}

func isSetting(statement syntax.Statement) bool {
	return slices.ContainsFunc(settingVerbs, func(v verb) bool { return getWord(v.pattern, 0) == statement.Keyword(0) })
}

func (p *Program) compileBlock(block syntax.Statement) (step, error) {
	compiled, inOrderBlock := step{Statement: block}, block.Keyword(0) == "order"
	for _, statements := range block.Threads {
		if !inOrderBlock && (len(block.Threads) > sim.MaxThreads || len(statements) > sim.MaxThreadSteps) {
			return compiled, p.file.Errorf(block.Line, "Move steps above the block.", "a race has at most %d threads of %d steps", sim.MaxThreads, sim.MaxThreadSteps)
		}
		var thread []step
		for _, statement := range statements {
			inner, err := p.compileStatement(statement, inOrderBlock)
			err = cmp.Or(err, p.validateBlockStep(inner, block.Keyword(0)))
			if err != nil {
				return compiled, err
			}
			thread = append(thread, inner)
		}
		compiled.threads = append(compiled.threads, thread)
	}
	return compiled, nil
}

func (p *Program) validateBlockStep(s step, block string) error {
	switch word := s.Keyword(0); {
	case s.verb != nil && s.execute == nil, block == "race" && (word == "wait" || word == "expect"):
		return p.file.Errorf(s.Line, "Move it outside the block.", "%q cannot be in %s %s block", word, articleByBlock[block], block)
	case block == "race" && s.With != nil:
		return p.file.Errorf(s.Line, `A sweep tries every option. For a fault, write "may" above the block.`, `"with" cannot be in a race block`)
	}
	return nil
}

var articleByBlock = map[string]string{"race": "a", "order": "an"}

// validateMayStatements rejects a "may" statement that no race block follows.
func (p *Program) validateMayStatements() error {
	for _, s := range p.steps[p.raceIndex+1:] {
		for _, s := range append(slices.Concat(s.threads...), s) {
			if s.hasPattern("NODE may") {
				return p.file.Errorf(s.Line, `Move it above the race block, or write "fault".`, `"may" needs a race block below it`)
			}
		}
	}
	return nil
}

func (s step) hasPattern(pattern string) bool { return s.verb != nil && s.verb.pattern == pattern }

func (p *Program) compileStatement(statement syntax.Statement, inOrderBlock bool) (step, error) {
	if statement.Threads != nil {
		return p.compileBlock(statement)
	}
	return (&parser{Program: p, statement: statement}).parseStep(inOrderBlock)
}

func truncateText(text string) string {
	if runes := []rune(text[:min(len(text), 400)]); len(runes) > 60 {
		return string(runes[:60]) + "…"
	}
	return text
}

func (p *Program) listNodeNames() []string { return append(p.ClientNames(), world.Host, p.Agent()) }

func (p *Program) formatLocation(line int) string { return fmt.Sprintf("%s:%d", p.file.Path, line) }
