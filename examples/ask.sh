#!/usr/bin/env bash
# Stands in for an agent: shows its instruction, and waits a minute for an answer.
printf '%s\n\n' "$1"
read -r -t 60 -p '> ' name || echo '(nobody answered)'
echo "Hello, ${name:-stranger}."
