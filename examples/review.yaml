# yaml-language-server: $schema=../docs/flow.schema.json
#
# Needs Claude Code, signed in. Run it in a Git repository that has an `npm test`.
version: "0.1.0"
name: review and fix
cli: claude
steps:
  - id: diff
    type: deterministic
    command: git diff HEAD

  - id: review
    type: llm
    prompt: List the bugs that this diff adds. Leave out matters of style.
    input:
      diff: { step: diff, path: [stdout_tail] }
    output:
      type: object
      required: [bugs]
      properties:
        bugs: { type: array, items: { type: string } }
    maxIterations: 2

  - id: fix
    type: agent
    instruction: Fix these bugs, if there are any. Change nothing else.
    input:
      bugs: { step: review, path: [bugs] }
    verification: { type: subprocess_gate, command: npm test }
    maxIterations: 3
    timeoutMs: 1800000
