import * as v from 'valibot';
import { at, ErrorCode, isObject, type JsonObject, notification } from '../../suites/mcp/protocol/jsonrpc.ts';
import { META } from '../../suites/mcp/protocol/revisions.ts';
import type { Loss, Worker } from '../io/worker.ts';
import { replaceAt } from '../json-text.ts';
import {
  idAt,
  type NotificationFrame,
  parseFrame,
  type RequestFrame,
  type RequestId,
  type ResponseFrame,
} from '../kernel/frame.ts';
import { type Agreement, FEATURES, type Feature } from './agreement.ts';
import type { Client } from './client.ts';
import { resultText } from './replies.ts';

interface Stream {
  request: RequestFrame;
  /** The filter that the client was acknowledged. */
  granted?: JsonObject;
  /** The filter that the current worker acknowledged. */
  served?: JsonObject;
  /** Workers in a row that ended before they acknowledged it. */
  losses: number;
}

export const savedStreams = v.array(
  v.strictObject({
    request: v.pipe(
      v.string(),
      v.check((text) => parseFrame(text).kind === 'request'),
    ),
    granted: v.optional(v.record(v.string(), v.unknown())),
  }),
);

type SavedStreams = v.InferOutput<typeof savedStreams>;

const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged';
const TAG = ['_meta', META.subscriptionId];
const LOSSES_ALLOWED = 5;

const flagOf = (feature: Feature): string => `${feature}ListChanged`;

function urisOf(filter: JsonObject | undefined): unknown[] {
  return Array.isArray(filter?.resourceSubscriptions) ? filter.resourceSubscriptions : [];
}

function covers(filter: JsonObject, granted: JsonObject): boolean {
  const uris = new Set(urisOf(filter));
  const flags = Object.keys(granted).filter((key) => granted[key] === true);
  return flags.every((flag) => filter[flag] === true) && urisOf(granted).every((uri) => uris.has(uri));
}

/** Open `subscriptions/listen` requests. They never end by themselves, so they stay outside budgets and drains. */
export class Streams {
  readonly #open = new Map<RequestId, Stream>();

  constructor(
    readonly client: Client,
    readonly agreement: Agreement,
    saved: SavedStreams = [],
  ) {
    for (const { request: text, granted } of saved) {
      const request = parseFrame(text) as RequestFrame;
      this.#open.set(request.id, { request, granted, losses: 0 });
    }
  }

  get size(): number {
    return this.#open.size;
  }

  save(): SavedStreams {
    return [...this.#open.values()].map(({ request, granted }) => ({ request: request.text, granted }));
  }

  has(id: RequestId): boolean {
    return this.#open.size > 0 && this.#open.has(id);
  }

  open(worker: Worker, request: RequestFrame): void {
    this.#open.set(request.id, { request, losses: 0 });
    worker.pipe.send(request.text);
  }

  close(id: RequestId): boolean {
    return this.#open.delete(id);
  }

  reopenOn(worker: Worker): void {
    for (const stream of this.#open.values()) {
      stream.served = undefined;
      worker.pipe.send(stream.request.text);
    }
  }

  /** Gives up on a stream that no worker lives to acknowledge, since it may be what kills them. */
  lose(loss: Loss, cannotStart: boolean): void {
    for (const stream of this.#open.values()) {
      if (cannotStart ? stream.granted : stream.served || ++stream.losses < LOSSES_ALLOWED) continue;
      this.close(stream.request.id);
      const message = `The server ${loss.cause} before it acknowledged the subscription.`;
      this.client.refuse(stream.request, { reason: 'server-unavailable', mayHaveRun: false, message, loss });
    }
  }

  /** False when the notification belongs to no subscription. */
  notice(notice: NotificationFrame): boolean {
    const id = idAt(notice.text, notice, 'params', ...TAG);
    const stream = id === undefined ? undefined : this.#open.get(id);
    if (!stream) return id !== undefined;
    const filter = notice.params?.notifications;
    if (notice.method === ACKNOWLEDGED) this.#acknowledge(stream, isObject(filter) ? filter : {}, notice.text);
    else if (stream.granted) this.client.pipe.send(notice.text);
    return true;
  }

  /** The worker ends a stream. Where it never had anything to send on it, the host's own notices keep it open. */
  end(id: RequestId, { text, error }: Pick<ResponseFrame, 'text' | 'error'>): void {
    const stream = this.#open.get(id) as Stream;
    const idle = stream.served ? covers({}, stream.served) : error?.code === ErrorCode.methodNotFound;
    if (idle && this.agreement.meta && !covers({}, this.#ownFlags(stream))) {
      if (!stream.served) this.#acknowledge(stream, {});
      return;
    }
    this.close(id);
    this.client.reply(id, text);
  }

  announce(feature: Feature): void {
    for (const { request, granted } of this.#open.values()) {
      if (granted?.[flagOf(feature)]) this.#notify(request.id, `notifications/${feature}/list_changed`, {});
    }
  }

  /** The list changes that were asked for and that the host can report, whatever the worker does. */
  #ownFlags({ request }: Stream): JsonObject {
    const wanted = FEATURES.filter(
      (feature) =>
        this.agreement.capabilities?.[feature] && at(request.params, 'notifications', flagOf(feature)) === true,
    );
    return Object.fromEntries(wanted.map((feature) => [flagOf(feature), true]));
  }

  #acknowledge(stream: Stream, served: JsonObject, original?: string): void {
    const { id } = stream.request;
    const notifications = { ...served, ...this.#ownFlags(stream) };
    stream.served = served;
    stream.losses = 0;
    if (!this.agreement.revision) this.agreement.becomeModern(stream.request);
    if (!stream.granted) {
      stream.granted = notifications;
      if (original && covers(served, notifications)) this.client.pipe.send(original);
      else this.#notify(id, ACKNOWLEDGED, { notifications });
    } else if (covers(notifications, stream.granted)) {
      // Changes may have been missed between the two workers.
      for (const uri of urisOf(stream.granted)) this.#notify(id, 'notifications/resources/updated', { uri });
    } else {
      this.close(id);
      const text = resultText(id, { resultType: 'complete', _meta: { [META.subscriptionId]: 0 } });
      this.client.reply(id, replaceAt(text, ['result', ...TAG], id));
    }
  }

  #notify(id: RequestId, method: string, params: JsonObject): void {
    const text = JSON.stringify(notification(method, { _meta: { [META.subscriptionId]: 0 }, ...params }));
    this.client.pipe.send(replaceAt(text, ['params', ...TAG], id));
  }
}
