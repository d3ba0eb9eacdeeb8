version: "2"
linters:
  default: standard
  enable:
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - nilnil
    - nolintlint
    - revive
    - testifylint
    - thelper
    - unconvert
    - unparam
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      allow-unused: true
      require-specific: true
    misspell:
      mode: restricted
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: node code has no real time; use Context.Elapsed and Context.After
    depguard:
      rules:
        node-code:
          files: ["**/host/**", "**/client/**", "**/scenarios/checks/**", "**/scenarios/observe/**", "!$test"]
          deny:
            - {pkg: math/rand, desc: node code has no randomness; use Context.Choose}
            - {pkg: crypto/rand, desc: node code has no randomness; use Context.Choose}
            - {pkg: sync, desc: node code has no goroutines or locks}
            - {pkg: os, desc: node code has no I/O}
        clocks:
          files: ["**/clocks/**"]
          list-mode: lax
          allow: [github.com/agentsim/agentsim/clocks]
          deny:
            - {pkg: github.com/agentsim/agentsim/, desc: clocks is the lowest layer}
        sim:
          files: ["**/sim/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/agentsim/agentsim/internal/deepcopy
            - github.com/agentsim/agentsim/internal/mailbox
            - github.com/agentsim/agentsim/internal/subprocess
          deny:
            - {pkg: github.com/agentsim/agentsim/fake, desc: sim is below the fakes}
            - {pkg: github.com/agentsim/agentsim/host, desc: sim is independent of chats}
            - {pkg: github.com/agentsim/agentsim/client, desc: sim is independent of chats}
            - {pkg: github.com/agentsim/agentsim/scenarios, desc: sim is independent of chats}
            - {pkg: github.com/agentsim/agentsim/internal/, desc: sim uses only the generic packages of internal}
        fakecodex:
          files: ["**/fakecodex/**", "!**/cmd/**", "!$test"]
          deny: &above-fakes
            - {pkg: github.com/agentsim/agentsim/host, desc: a fake is independent of hosts}
            - {pkg: github.com/agentsim/agentsim/client, desc: a fake is independent of hosts}
            - {pkg: github.com/agentsim/agentsim/scenarios, desc: a fake is independent of hosts}
        fakeclaude:
          files: ["**/fakeclaude/**", "!**/cmd/**", "!$test"]
          deny: *above-fakes
        fakes-apart-1:
          files: ["**/fakecodex/**"]
          deny:
            - {pkg: github.com/agentsim/agentsim/fakeclaude, desc: the fakes are independent of each other}
        fakes-apart-2:
          files: ["**/fakeclaude/**"]
          deny:
            - {pkg: github.com/agentsim/agentsim/fakecodex, desc: the fakes are independent of each other}
        host:
          files: ["**/host/**", "!**/examples/**", "!$test"]
          deny:
            - {pkg: github.com/agentsim/agentsim/fakecodex$, desc: the host imports only a fake's wire types}
            - {pkg: github.com/agentsim/agentsim/fakeclaude$, desc: the host imports only a fake's wire types}
            - {pkg: github.com/agentsim/agentsim/client, desc: the host is below the clients}
            - {pkg: github.com/agentsim/agentsim/scenarios, desc: the host is below the scenarios}
        client:
          files: ["**/client/**", "!$test"]
          deny:
            - {pkg: github.com/agentsim/agentsim/host$, desc: a client imports only the host's protocol}
            - {pkg: github.com/agentsim/agentsim/host/journal, desc: a client imports only the host's protocol}
            - {pkg: github.com/agentsim/agentsim/fake, desc: a client is independent of agents}
            - {pkg: github.com/agentsim/agentsim/scenarios, desc: a client is below the scenarios}
        world:
          files: ["**/internal/world/**", "**/internal/language/**", "**/internal/matrix/**", "!$test"]
          deny:
            - {pkg: github.com/agentsim/agentsim/scenarios$, desc: scenarios is built on these}
        checks:
          files: ["**/scenarios/checks/**", "**/scenarios/observe/**"]
          deny:
            - {pkg: github.com/agentsim/agentsim/host, desc: checks never call the code that they check}
            - {pkg: github.com/agentsim/agentsim/client, desc: checks never call the code that they check}
            - {pkg: github.com/agentsim/agentsim/internal/bug, desc: no check may depend on the enabled bug}
        internal:
          files: ["${config-path}/internal/**", "!$test"]
          deny:
            - {pkg: github.com/agentsim/agentsim/fake, desc: internal is below the fakes}
            - {pkg: github.com/agentsim/agentsim/host, desc: internal is below the host}
            - {pkg: github.com/agentsim/agentsim/client, desc: internal is below the clients}
            - {pkg: github.com/agentsim/agentsim/scenarios, desc: internal is below the scenarios}
        command-line:
          files: ["!**/cmd/**"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: only commands depend on the command line's libraries}
            - {pkg: github.com/schollz/progressbar, desc: only commands depend on the command line's libraries}
  exclusions:
    presets: [std-error-handling]
    rules:
      # The ban on real time is for node code.
      - linters: [forbidigo]
        path-except: ^(host|client|fakecodex|fakeclaude|scenarios/checks|scenarios/observe|sim/[^/]*\.go)
      - linters: [forbidigo]
        path: _test\.go$
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
