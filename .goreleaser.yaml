# "goreleaser release" on a tag builds one archive of the three programs for each system.
version: 2
project_name: agentsim

builds:
  - &program
    id: agentsim
    main: ./cmd/agentsim
    binary: agentsim
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    # Only agentsim has main.version. The --version flag of a fake prints the real agent's version string.
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - {<<: *program, id: fakecodex, main: ./cmd/fakecodex, binary: fakecodex}
  - {<<: *program, id: fakeclaude, main: ./cmd/fakeclaude, binary: fakeclaude}

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README*, CHANGELOG*, docs]

release:
  github: {owner: agentsim, name: agentsim}
