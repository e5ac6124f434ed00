version: "2"

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (*os.File).Close
        - (*database/sql.Rows).Close
        - (*database/sql.Stmt).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait on a condition
    misspell:
      ignore-rules: [modle, wrok, pallete] # typos that tests feed to the suggestions
    nolintlint:
      require-explanation: true
      require-specific: true
    # The directions of docs/architecture.md. Each rule lists all that its files may import of this module.
    depguard:
      rules:
        bubbletea:
          files: [$all, "!${base-path}/ui/**", "!${base-path}/examples/**"]
          list-mode: lax
          allow: [charm.land/catwalk]
          deny: [{pkg: charm.land, desc: only ui and examples draw}]
        main:
          files: ["${base-path}/main.go", "!$test"]
          list-mode: lax
          deny: &module [{pkg: github.com/copane/copane, desc: see the directions in docs/architecture.md}]
          allow:
            - github.com/copane/copane/internal/cli$
        leaves:
          files: ["${base-path}/internal/{sys,text}/**", "${base-path}/internal/{agent/acceptance,safety/secrets}/**", "${base-path}/config/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
        reference:
          files: ["${base-path}/reference/**", "${base-path}/internal/workspace/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/internal/safety/secrets
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
        surfaces:
          files: ["${base-path}/surfaces/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/internal/safety/secrets
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/surfaces
        session:
          files: ["${base-path}/session/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/reference
            - github.com/copane/copane/surfaces
        composer:
          files: ["${base-path}/composer/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/composer
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
        safety:
          files: ["${base-path}/internal/safety/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/config
            - github.com/copane/copane/internal/safety
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/internal/workspace
            - github.com/copane/copane/surfaces
        store:
          files: ["${base-path}/internal/store/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/internal/store
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
        model:
          files: ["${base-path}/internal/model/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/config
            - github.com/copane/copane/internal/model
            - github.com/copane/copane/internal/safety/secrets
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/internal/workspace
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
            - github.com/copane/copane/surfaces
        input:
          files: ["${base-path}/internal/input/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/config
            - github.com/copane/copane/internal/input
            - github.com/copane/copane/internal/model/headers
            - github.com/copane/copane/internal/safety/secrets
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/internal/workspace
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
            - github.com/copane/copane/surfaces
        workflow:
          files: ["${base-path}/internal/workflow/**", "!${base-path}/internal/workflow/host/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/config
            - github.com/copane/copane/internal/model
            - github.com/copane/copane/internal/store
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/internal/workflow
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
            - github.com/copane/copane/surfaces
        panes:
          files: ["${base-path}/internal/panes/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/config
            - github.com/copane/copane/internal/agent/acceptance
            - github.com/copane/copane/internal/panes
            - github.com/copane/copane/internal/safety
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/internal/workflow$
            - github.com/copane/copane/internal/workspace
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
            - github.com/copane/copane/surfaces
        connect:
          files: ["${base-path}/internal/connect/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/composer
            - github.com/copane/copane/config
            - github.com/copane/copane/internal/connect
            - github.com/copane/copane/internal/model
            - github.com/copane/copane/internal/panes
            - github.com/copane/copane/internal/safety
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/internal/workspace
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
            - github.com/copane/copane/surfaces
        agent:
          files: ["${base-path}/internal/agent/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/config
            - github.com/copane/copane/internal/agent
            - github.com/copane/copane/internal/connect
            - github.com/copane/copane/internal/panes
            - github.com/copane/copane/internal/safety
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/internal/workspace
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
            - github.com/copane/copane/surfaces
        ui:
          files: ["${base-path}/ui/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/copane/copane/composer
            - github.com/copane/copane/config
            - github.com/copane/copane/internal/app
            - github.com/copane/copane/internal/connect/acp
            - github.com/copane/copane/internal/input/voice
            - github.com/copane/copane/internal/model$
            - github.com/copane/copane/internal/panes
            - github.com/copane/copane/internal/safety/policy
            - github.com/copane/copane/internal/sys
            - github.com/copane/copane/internal/text
            - github.com/copane/copane/internal/workflow$
            - github.com/copane/copane/internal/workspace
            - github.com/copane/copane/reference
            - github.com/copane/copane/session
            - github.com/copane/copane/surfaces
            - github.com/copane/copane/ui
        below-app:
          files: ["${base-path}/internal/workflow/host/**", "!$test"]
          deny: [{pkg: github.com/copane/copane/internal/app, desc: app hands the host what it needs}]
        outermost:
          files: ["${base-path}/internal/{app,workflow/host}/**"]
          deny:
            - {pkg: github.com/copane/copane/internal/cli, desc: only main imports the command line}
            - {pkg: github.com/copane/copane/ui, desc: only internal/cli imports the interface}
        no-test-tools:
          files: ["${base-path}/internal/{app,cli,workflow/host}/**", "!$test"]
          deny: [{pkg: github.com/copane/copane/internal/dev, desc: it is for tests and releases}]
