module github.com/agentsim/agentsim/examples/sdk-go

go 1.27.0

require (
	github.com/agentsim/agentsim v0.0.0
	github.com/severity1/claude-agent-sdk-go v0.6.12
)

replace github.com/agentsim/agentsim => ../..
