version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Deprecated, but the code under test uses them. A cached run may not report them, so a nolint comment would count as unused.
      - linters: [staticcheck]
        text: 'SA1019: (\w*rand\.Seed|grpc\.WithBlock) '
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
