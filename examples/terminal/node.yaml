# yaml-language-server: $schema=../../schemas/terminal-contract.json
tests:
  - name: The Node REPL evaluates a line and remembers it
    run: node
    steps:
      - expect: "> "
      - line: "[1, 2, 3].map((n) => n * 7)"
      - expect: "[ 7, 14, 21 ]"
      - expect: "> "
      - key: Up
      - screen: { pattern: '21 \]\n> .*n \* 7' }
      - key: Ctrl+U Ctrl+D
      - absent: Uncaught
      - exit: 0
      - restored: true
