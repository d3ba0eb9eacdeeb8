// Fakeclaude stands in for Claude Code. It takes the same arguments, under any file name.
package main

import (
	"github.com/agentsim/agentsim/fakeclaude"
	"github.com/agentsim/agentsim/internal/fake"
)

func main() { fake.Main(fakeclaude.Program) }
