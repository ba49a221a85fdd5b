import { itemsOf, type Payload } from '../protocol/messages.ts';
import type { Client } from './client.ts';
import { trial } from './trial.ts';

export type PlayerCommand = 'volume' | 'mute' | 'set_output_delay';

/** For each command, the field that carries its value and the field of the state that shows it. */
export const COMMAND_FIELDS = {
  volume: { sent: 'volume', shown: 'volume' },
  mute: { sent: 'mute', shown: 'muted' },
  set_output_delay: { sent: 'output_delay_ms', shown: 'output_delay_ms' },
} as const;

/** The specification sets no precision. A control with ten steps that rounds down lands nearer than this. */
export const VOLUME_TOLERANCE = 10;
/** A volume may be ramped, and reported on its way. */
const RAMP_MS = 2000;

export function obeys(command: PlayerCommand, commanded: unknown, shown: unknown): boolean {
  return (
    shown === commanded || (command === 'volume' && Math.abs(Number(shown) - Number(commanded)) < VOLUME_TOLERANCE)
  );
}

function send(client: Client, command: PlayerCommand, value: unknown): void {
  client.send('server/command', { player: { command, [COMMAND_FIELDS[command].sent]: value } });
}

/** Commands to a player, sent only where it offers them. */
export class PlayerCommands {
  constructor(readonly client: Client) {}

  get state(): Payload {
    return this.client.state.player ?? {};
  }

  /** A command whose state is left out or malformed could not be followed, and that fault is reported already. */
  offers(command: PlayerCommand): boolean {
    const shown = typeof this.state[COMMAND_FIELDS[command].shown];
    return (
      itemsOf(this.state.supported_commands).includes(command) && shown === (command === 'mute' ? 'boolean' : 'number')
    );
  }

  /** Sends a command and waits for the state to show it. */
  async set(command: PlayerCommand, value: number | boolean): Promise<boolean> {
    const { client } = this;
    const shown = (): unknown => this.state[COMMAND_FIELDS[command].shown];
    const before = shown();
    if (before === value) return true;
    send(client, command, value);
    if (!(await client.until('a changed state', () => shown() !== before, client.within('answer')))) return false;
    await client.until('the commanded value', () => shown() === value, { timeoutMs: RAMP_MS });
    return obeys(command, value, shown());
  }

  /** `set`, as a trial named after the command. */
  test(command: PlayerCommand, value: number | boolean): Promise<boolean> {
    return trial(this.client.scope, command, { value }, () => this.set(command, value));
  }

  /** Puts back the user's settings when the scenario ends, however it ends. */
  restoreLater(original = this.state): void {
    this.client.scope.defer(() => {
      for (const [command, { shown }] of Object.entries(COMMAND_FIELDS) as [PlayerCommand, { shown: string }][]) {
        if (this.offers(command) && this.state[shown] !== original[shown]) send(this.client, command, original[shown]);
      }
    });
  }

  /** A volume that is plainly another, and no louder unless the present one is faint. */
  otherVolume(): number {
    const volume = Number(this.state.volume);
    return volume >= 30 ? Math.round(volume / 2) : Math.round(volume) + 15;
  }

  otherDelay(): number {
    const delay = this.client.scope.random.integer(100, 400);
    return delay === this.state.output_delay_ms ? delay + 1 : delay;
  }

  /** Sets a new delay for a later connection to report and to undo. Nothing if the player did not take it. */
  async changeDelay(): Promise<{ value: number; undo(client: Client): void } | undefined> {
    if (!this.offers('set_output_delay')) return undefined;
    const original = this.state.output_delay_ms;
    const undo = (client: Client): void => send(client, 'set_output_delay', original);
    const value = this.otherDelay();
    if (await this.set('set_output_delay', value)) return { value, undo };
    undo(this.client);
    return undefined;
  }
}
