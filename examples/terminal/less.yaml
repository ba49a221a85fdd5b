# yaml-language-server: $schema=../../schemas/terminal-contract.json
tests:
  - name: less pages, searches and gives the screen back
    run: seq -f 'line %g' 500 > "$HOME/lines" && cd && less lines
    steps:
      - screen: "line 23\nlines"
      - key: Down
      - screen: "line 24\n:"
      - notOnScreen: "line 1\n"
      - key: PageDown
      - screen: "line 47\n:"
      - send: "/line 300\r"
      - screen: "line 322\n:"
      - key: q
      - exit: 0
      - restored: true
