# yaml-language-server: $schema=../../schemas/terminal-contract.json
tests:
  - name: The Python REPL survives an error
    run: python3 -q
    steps:
      - expect: ">>> "
      - line: 1 / 0
      - expect: { pattern: "(?i)division by zero" }
      - expect: ">>> "
      - line: 2 ** 64
      - expect: "18446744073709551616"
      - expect: ">>> "
      - key: Ctrl+D
      - exit: 0

  - name: getpass reads a password
    run: python3 -c "import getpass; print(len(getpass.getpass()), 'characters')"
    steps:
      - expect: "Password: "
      - line: { secret: correct horse }
      - expect: 13 characters
      - absent: correct horse
        echo: true
      - exit: 0
