// Command fakecodex stands in for "codex app-server". docs/fakecodex.md describes it.
package main

import (
	"github.com/agentsim/agentsim/fakecodex"
	"github.com/agentsim/agentsim/internal/fake"
)

func main() { fake.Main(fakecodex.Program) }
