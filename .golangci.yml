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
    # The directions of docs/architecture.md. Any package may import a leaf.
    depguard:
      rules:
        main:
          files: ["${base-path}/main.go"]
          list-mode: strict
          allow: [$gostd, github.com/copane/copane/internal/cli]
        bubbletea:
          files: [$all, "!${base-path}/ui/**", "!${base-path}/examples/**"]
          list-mode: lax
          allow: [charm.land/catwalk]
          deny:
            - pkg: charm.land
              desc: only ui and examples draw
        ui-is-outermost:
          files: [$all, "!${base-path}/ui/**", "!${base-path}/internal/cli/**"]
          deny:
            - pkg: github.com/copane/copane/ui
              desc: only internal/cli imports the interface
        leaves:
          files: ["${base-path}/internal/{clip,clipboard,crash,diff,editor,filelock,git,ignore,proc,secrets,suggest,termtext,textfile,watch}/**", "${base-path}/{config,reference}/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/copane/copane/internal/text/truncate
            - github.com/copane/copane/internal/sys/clipboard
            - github.com/copane/copane/internal/sys/crash
            - github.com/copane/copane/internal/text/diff
            - github.com/copane/copane/internal/sys/editor
            - github.com/copane/copane/internal/sys/git
            - github.com/copane/copane/internal/sys/ignore
            - github.com/copane/copane/internal/sys/proc
            - github.com/copane/copane/internal/safety/secrets
            - github.com/copane/copane/internal/text/suggest
            - github.com/copane/copane/internal/text/termtext
            - github.com/copane/copane/internal/text/textfile
            - github.com/copane/copane/internal/sys/watch
          deny:
            - pkg: github.com/copane/copane
              desc: this package imports only leaves
        surfaces:
          files: ["${base-path}/surfaces/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/copane/copane/surfaces
            - github.com/copane/copane/internal/text/textfile
            - github.com/copane/copane/internal/text/truncate
            - github.com/copane/copane/internal/sys/crash
            - github.com/copane/copane/internal/safety/secrets
            - github.com/copane/copane/internal/text/suggest
            - github.com/copane/copane/internal/text/termtext
          deny:
            - pkg: github.com/copane/copane
              desc: surfaces imports only leaves
        session:
          files: ["${base-path}/session/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/copane/copane/reference
            - github.com/copane/copane/surfaces
            - github.com/copane/copane/internal/text/textfile
            - github.com/copane/copane/internal/text/truncate
            - github.com/copane/copane/internal/sys/crash
          deny:
            - pkg: github.com/copane/copane
              desc: session imports reference, surfaces and leaves
        composer:
          files: ["${base-path}/composer/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/copane/copane/composer
            - github.com/copane/copane/session
            - github.com/copane/copane/reference
            - github.com/copane/copane/internal/text/truncate
            - github.com/copane/copane/internal/sys/crash
            - github.com/copane/copane/internal/text/suggest
            - github.com/copane/copane/internal/text/termtext
          deny:
            - pkg: github.com/copane/copane
              desc: composer imports session, reference and leaves
        ui:
          files: ["${base-path}/ui/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/copane/copane/ui
            - github.com/copane/copane/composer
            - github.com/copane/copane/config
            - github.com/copane/copane/session
            - github.com/copane/copane/reference
            - github.com/copane/copane/surfaces
            - github.com/copane/copane/internal/workspace
            - github.com/copane/copane/internal/app/backend
            - github.com/copane/copane/internal/text/truncate
            - github.com/copane/copane/internal/sys/clipboard
            - github.com/copane/copane/internal/sys/crash
            - github.com/copane/copane/internal/text/diff
            - github.com/copane/copane/internal/sys/editor
            - github.com/copane/copane/internal/sys/git
            - github.com/copane/copane/internal/sys/ignore
            - github.com/copane/copane/internal/sys/proc
            - github.com/copane/copane/internal/safety/secrets
            - github.com/copane/copane/internal/text/suggest
            - github.com/copane/copane/internal/text/termtext
            - github.com/copane/copane/internal/text/textfile
            - github.com/copane/copane/internal/sys/watch
          deny:
            - pkg: github.com/copane/copane
              desc: the interface declares what it needs from further out, and cli hands it in
