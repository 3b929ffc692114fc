# yaml-language-server: $schema=../docs/flow.schema.json
#
# Needs Claude Code and Codex, signed in, and a Git repository with an `npm test` and an `origin`.
#   relaykit flows run examples/everyday.yaml --input task='Add a --quiet flag'
version: "0.1.0"
name: plan, approve, build, test, review, ship
inputs:
  task: { description: what to build }
steps:
  - id: plan
    type: agent
    cli: claude
    instruction: Plan this task. Change nothing yet.
    input: { task: { input: task } }

  - id: approve
    type: human
    question: Build this plan?
    input: { plan: { step: plan } }

  - id: build
    type: agent
    continue: plan
    dependsOn: [approve]
    args: [--permission-mode, acceptEdits]
    instruction: Carry out the plan.

  - id: green
    type: loop
    dependsOn: [build]
    until: { step: test, passed: true }
    maxIterations: 5
    steps:
      - { id: test, type: deterministic, command: npm test, onNonZero: record }
      - id: fix
        type: agent
        continue: build
        when: { step: test, passed: false }
        instruction: The tests fail. Fix the cause.
        input: { report: { step: test } }

  - id: review
    type: agent
    cli: codex
    dependsOn: [green]
    instruction: |
      Review the uncommitted changes, and list any bugs. Change nothing.
      End with the line "Verdict: ship" or "Verdict: hold".
    verification: { type: regex_match, pattern: "Verdict: ship\\W*$" }

  - id: ship
    type: deterministic
    dependsOn: [review]
    env: { TASK: { input: task } }
    command: git add -A && git commit -m "$TASK" && git push origin HEAD
