# yaml-language-server: $schema=../../schemas/terminal-contract.json
tests:
  - name: vim edits and saves a file
    run: cd && vim --clean -n notes.txt && cat notes.txt
    size: 60x8
    steps:
      - screen: '"notes.txt" [New]'
      - send: i
      - screen: -- INSERT --
      - paste: "Hello, 世界\nfrom a paste"
      - screen: from a paste
      - key: Up Home
      - send: "Oh! "
      - snapshot: typing
      - key: Escape
      - send: ":wq\r"
      - expect: "Oh! Hello, 世界\nfrom a paste\n"
      - exit: 0
      - restored: true
