/** A word with its quotes, or the operator between two commands. Anything else is a single character. */
const TOKEN = /(?:\d?[<>]&?|[^\s'"\\;&|()`<>]|\\.|'[^']*'|"(?:[^"\\`$]|\\.|\$(?!\())*")+|&&|\S|\n/gs;
const MORE_THAN_A_LIST = /^([&|()`'"\\{}!]$|#|<<)|^(trap|alias|eval|source|\.|if|for|while|until|case|function)$/;
const BUILT_IN =
  /^["']?(:|\[\[?|bg|break|cd|command|continue|echo|exec|exit|export|fg|getopts|hash|jobs|kill|local|printf|pwd|read|readonly|return|set|shift|test|times?|type|ulimit|umask|unset|wait)["']?$/;

/**
 * The command that runs a shell line. Where the line ends in a plain program, that program takes the shell's place,
 * as it does under bash. Debian's sh would stay, die of a signal that the program handles, and hide its exit.
 */
export function shellCommand(line: string): string[] {
  const tokens = [...line.trimEnd().matchAll(TOKEN)];
  const last = tokens.slice(tokens.findLastIndex(([token]) => /^(&&|;|\n)$/.test(token)) + 1);
  const program = last.find(([token]) => !/^\w+=/.test(token));
  const plain = program && !BUILT_IN.test(program[0]) && !/^(\d?[<>]|"?\$)/.test(program[0]);
  if (!plain || tokens.some(([token]) => MORE_THAN_A_LIST.test(token))) return ['/bin/sh', '-c', line];
  return ['/bin/sh', '-c', `${line.slice(0, program.index)}exec ${line.slice(program.index)}`];
}
