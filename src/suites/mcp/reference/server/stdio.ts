import { type Link, limits, Splitter, TOO_LONG } from 'wireproof';
import { Connection, parsed, textOf, type Write } from './connection.ts';
import type { Bending } from './defect.ts';

/** Serves one client on a link that stands for stdin and stdout. Closing the link stands for an exit. */
export function serveStdio(defect: Bending, link: Link): void {
  const write: Write = (output) => void link.write(output instanceof Uint8Array ? output : `${textOf(output)}\n`);
  const connection = new Connection(defect, write);
  const lines = new Splitter(limits.frameBytes);
  link.read({
    data(chunk) {
      const complete = lines.push(chunk);
      if (defect.quirk === 'takes-reads-for-lines') complete.push(lines.rest());
      for (const line of complete.filter((piece) => piece === TOO_LONG || piece.toString().trim() !== '')) {
        const value = line === TOO_LONG ? undefined : parsed(line.toString());
        if (value === undefined && defect.quirk === 'exits-on-bad-json') link.close();
        else void connection.receive(value, write);
      }
    },
    closed() {
      connection.close();
      if (defect.quirk !== 'outlives-stdin') link.close();
    },
  });
}
