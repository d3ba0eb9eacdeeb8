module github.com/agentsim/agentsim/dev

go 1.27.0

require (
	al.essio.dev/pkg/shellescape v1.6.1 // indirect
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/aymanbagabas/go-udiff v0.4.2 // indirect
	github.com/benbjohnson/clock v1.3.5 // indirect
	github.com/gofrs/flock v0.13.2 // indirect
	github.com/kballard/go-shellquote v0.0.0-20180428030007-95032a82bc51 // indirect
	github.com/pelletier/go-toml/v2 v2.4.3 // indirect
	github.com/tidwall/gjson v1.22.4 // indirect
	github.com/tidwall/match v1.2.3 // indirect
	github.com/tidwall/pretty v1.4.0 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
)

require (
	github.com/coder/acp-go-sdk v0.20.0
	github.com/google/go-cmp v0.7.0
	github.com/agentsim/agentsim v0.0.0
	github.com/severity1/claude-agent-sdk-go v0.6.12
	github.com/stretchr/testify v1.12.1
	go.uber.org/goleak v1.3.0
	golang.org/x/text v0.45.0
)

replace github.com/agentsim/agentsim => ..
