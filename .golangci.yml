version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, unconvert, unparam, wastedassign]
  settings:
    depguard: # the floors of docs/architecture.md
      rules:
        tools:
          files: ["**/internal/{nn,datalog,cover,table}/**", "!$test"]
          list-mode: strict
          allow: [$gostd, go/format, github.com, golang.org, modernc.org, go.yaml.in, gonum.org, go4.org, glacis/internal/nn, glacis/internal/datalog, glacis/internal/cover, glacis/internal/table, glacis/internal/testkit]
        core:
          files: ["**/internal/{twin,attack,knowledge,traffic,indicator,alert}/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com, golang.org, modernc.org, go.yaml.in, gonum.org, go4.org, glacis/internal/nn, glacis/internal/datalog, glacis/internal/cover, glacis/internal/table, glacis/internal/twin, glacis/internal/attack, glacis/internal/knowledge, glacis/internal/traffic, glacis/internal/indicator, glacis/internal/alert, glacis/internal/testkit]
        meaning:
          files: ["**/internal/{derive,format,site}/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com, golang.org, modernc.org, go.yaml.in, gonum.org, go4.org, glacis/internal/nn, glacis/internal/datalog, glacis/internal/cover, glacis/internal/table, glacis/internal/twin, glacis/internal/attack, glacis/internal/knowledge, glacis/internal/traffic, glacis/internal/indicator, glacis/internal/alert, glacis/internal/derive, glacis/internal/format, glacis/internal/site, glacis/internal/testkit]
        answers:
          files: ["**/internal/{fix,finding,decoy,model,store,fetch,bus,notify,generate}/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com, golang.org, modernc.org, go.yaml.in, gonum.org, go4.org, glacis/internal/nn, glacis/internal/datalog, glacis/internal/cover, glacis/internal/table, glacis/internal/twin, glacis/internal/attack, glacis/internal/knowledge, glacis/internal/traffic, glacis/internal/indicator, glacis/internal/alert, glacis/internal/derive, glacis/internal/format, glacis/internal/site, glacis/internal/fix, glacis/internal/finding, glacis/internal/decoy, glacis/internal/model, glacis/internal/store, glacis/internal/fetch, glacis/internal/bus, glacis/internal/notify, glacis/internal/generate, glacis/internal/testkit]
        front-desk:
          files: ["**/internal/{workspace}/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com, golang.org, modernc.org, go.yaml.in, gonum.org, go4.org, glacis/internal/nn, glacis/internal/datalog, glacis/internal/cover, glacis/internal/table, glacis/internal/twin, glacis/internal/attack, glacis/internal/knowledge, glacis/internal/traffic, glacis/internal/indicator, glacis/internal/alert, glacis/internal/derive, glacis/internal/format, glacis/internal/site, glacis/internal/fix, glacis/internal/finding, glacis/internal/decoy, glacis/internal/model, glacis/internal/store, glacis/internal/fetch, glacis/internal/bus, glacis/internal/notify, glacis/internal/generate, glacis/internal/workspace, glacis/internal/testkit]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
