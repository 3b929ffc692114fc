# yaml-language-server: $schema=../docs/flow.schema.json
#
# Needs no account. In one terminal:  relaykit flows run examples/hello.yaml --run-id demo
# In another, type your name:         relaykit attach demo/ask --mode drive
# Then see the journal own up to it:  relaykit flows replay demo
version: "0.1.0"
name: hello
steps:
  - id: today
    type: deterministic
    command: date +%A

  - id: ask
    type: agent
    cli: ./ask.sh
    instruction: What is your name?
    input:
      day: { step: today, path: [stdout_tail] }
    verification: { type: output_contains, value: Hello }

  - id: count
    type: deterministic
    input:
      said: { step: ask }
    command: printf %s "$FLOWS_INPUT" | wc -c
