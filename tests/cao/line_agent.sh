# An agent that relaykit has no profile for. It reads lines, and takes no notice of Escape.
while printf 'agent> ' && IFS= read -r line; do
  case $line in
    "slow "*) sleep "${line#slow }"; echo "says: slept ${line#slow }" ;;
    ask) printf 'May I make the file? [y/n] '; read -r answer; echo "says: you said $answer" ;;
    list) printf 'says: Choose one\n1. Yes\n2. No\n' ;;
    mute) echo "no model answered" ;;
    fail) echo "fatal: out of credit" ;;
    die) exit 1 ;;
    *) echo "says: got $line" ;;
  esac
done
