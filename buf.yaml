version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
breaking:
  # The strictest set: it protects generated source code as well as the wire and JSON forms.
  use:
    - FILE
