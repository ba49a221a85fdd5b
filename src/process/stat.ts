/** Splits a line of proc_pid_stat(5) into the name, which may hold spaces and brackets, and the fields from the third on. */
export function parseStat(stat: string): { name: string; fields: string[] } {
  const endOfName = stat.lastIndexOf(')');
  return { name: stat.slice(stat.indexOf('(') + 1, endOfName), fields: stat.slice(endOfName + 2).split(' ') };
}
