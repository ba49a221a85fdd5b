import {
  FROM_NOVEMBER,
  JUNE,
  LEGACY,
  MODERN,
  must,
  NOVEMBER,
  type Requirement,
  section,
  should,
} from './requirement.ts';

export const transportRequirements: Requirement[] = [
  ...section(
    'basic/transports',
    must('both', 'Messages are encoded in UTF-8.', ['mcp.jsonrpc.utf8']),
    should('client', 'The client supports stdio where it can.', 'deployment', LEGACY),
  ),
  ...section(
    'basic/transports#custom-transports',
    must('other', "A custom transport keeps the message format and the protocol's patterns.", 'party'),
    should('other', 'A custom transport is documented.', 'party'),
    should('other', 'A custom transport over a byte stream frames messages as stdio does.', 'party', MODERN),
  ),
  ...section(
    { legacy: 'basic/transports#stdio', modern: 'basic/transports/stdio' },
    must('both', 'A message takes exactly one line.', [
      'mcp.stdio.only-messages',
      'mcp.stdio.split-writes',
      'mcp.client.stdio.reads-lines',
    ]),
    must('server', 'Nothing but MCP messages goes to stdout.', ['mcp.stdio.only-messages']),
    must('client', "Nothing but MCP messages goes to the server's stdin.", ['mcp.stdio.only-messages']),
    should(
      'client',
      'Output on stderr is not taken for an error.',
      ['mcp.client.stdio.tolerates-stderr'],
      FROM_NOVEMBER,
    ),
    must('client', 'The client sends no responses.', ['mcp.jsonrpc.response-id'], MODERN),
    must('server', 'The server sends no requests.', ['mcp.stdio.no-requests'], MODERN),
    should('client', 'A server that exits unexpectedly is started again.', ['mcp.client.stdio.restarts'], MODERN),
  ),
  ...section(
    { legacy: 'basic/transports#streamable-http', modern: 'basic/transports/streamable-http' },
    must('server', "One endpoint takes the client's messages.", ['mcp.http.content-type']),
    must('server', 'The Origin header of every request is validated.', ['mcp.http.origin']),
    must('server', 'An invalid Origin gets status 403.', ['mcp.http.origin'], FROM_NOVEMBER),
    should('server', 'A local server listens on loopback alone.', 'deployment'),
    should('server', 'Every connection is authenticated.', 'deployment'),
  ),
  ...section(
    {
      legacy: 'basic/transports#sending-messages-to-the-server',
      modern: 'basic/transports/streamable-http#sending-messages',
    },
    must('client', 'Each message is a new POST to the endpoint.', ['mcp.client.http.post']),
    must('client', 'A POST accepts both application/json and text/event-stream.', ['mcp.client.http.accept']),
    must('client', 'The body of a POST is one JSON-RPC message.', ['mcp.jsonrpc.envelope', 'mcp.jsonrpc.no-batch']),
    must('server', 'A POST that is accepted and holds no request gets status 202 and no body.', ['mcp.http.accepted']),
    must('server', 'Such a POST, when it is not accepted, gets an error status.', ['mcp.http.accepted']),
    must('server', 'A request is answered as application/json or as text/event-stream.', ['mcp.http.content-type']),
    must('client', 'Both forms of answer are understood.', ['mcp.client.http.reads-answers']),
    should('server', 'A stream starts with an event that has an id and no data.', ['mcp.http.priming'], NOVEMBER),
    should(
      'server',
      "A connection closed before its stream's end has given a retry time first.",
      ['mcp.http.retry'],
      NOVEMBER,
    ),
    should('client', 'A stream whose connection closed early is polled.', ['mcp.client.http.resumes'], NOVEMBER),
    must('client', 'The retry time is waited before reconnecting.', ['mcp.client.http.retry-delay'], NOVEMBER),
    should('server', "A request's stream carries its response.", ['mcp.jsonrpc.answered'], LEGACY),
    should('server', 'A stream stays open until its response is sent.', ['mcp.jsonrpc.answered'], JUNE),
    should('server', "The messages on a request's stream concern that request.", ['mcp.http.stream-related'], LEGACY),
    should('server', "A request's stream ends after its response.", ['mcp.http.stream-ends']),
    should('server', 'A lost connection does not cancel a request.', ['mcp.http.disconnect'], LEGACY),
    should('client', 'A request is cancelled by a notification, not by hanging up.', 'internal', LEGACY),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#receiving-messages' },
    must('server', "The notifications on a request's stream concern that request.", ['mcp.http.stream-related']),
    must('server', 'No request is sent on a stream.', ['mcp.stdio.no-requests']),
    should('server', 'A stream has the header X-Accel-Buffering: no.', ['mcp.http.no-buffering']),
  ),
  ...section(
    { legacy: 'basic/transports#listening-for-messages-from-the-server' },
    must('client', 'A GET accepts text/event-stream.', ['mcp.client.http.accept']),
    must('server', 'A GET gets an event stream or status 405.', ['mcp.http.get-stream']),
    should('server', 'The messages on a GET stream concern no running request.', ['mcp.http.stream-related']),
    must('server', "A GET stream carries no response, unless it resumes a request's stream.", [
      'mcp.http.no-response-on-get',
    ]),
  ),
  ...section(
    { legacy: 'basic/transports#multiple-connections' },
    must('server', 'Each message goes out on one stream.', ['mcp.http.no-broadcast']),
  ),
  ...section(
    { legacy: 'basic/transports#resumability-and-redelivery' },
    must('server', 'Event ids are unique within a session.', ['mcp.http.event-ids']),
    should('server', 'An event id tells which stream it belongs to.', 'meaning', NOVEMBER),
    should('client', 'A stream is resumed by a GET with the Last-Event-ID header.', ['mcp.client.http.resumes']),
    must('server', 'Resuming replays nothing from another stream.', ['mcp.http.resumption']),
  ),
  ...section(
    { legacy: 'basic/transports#session-management' },
    should('server', 'A session id is unique and cannot be guessed.', ['mcp.http.session-unique']),
    must('server', 'A session id has visible ASCII characters alone.', ['mcp.http.session-id']),
    must('client', 'The session id is kept safe.', 'internal', NOVEMBER),
    must('client', 'Every later request carries the session id.', ['mcp.client.http.session-id']),
    should('server', 'A request that lacks a required session id gets status 400.', ['mcp.http.session-required']),
    must('server', 'A request in an ended session gets status 404.', ['mcp.http.session-ended']),
    must('client', 'After a 404, a new session is started, without the old id.', ['mcp.client.http.session-expired']),
    should('client', 'A session that is no longer needed is ended with DELETE.', ['mcp.client.http.session-delete']),
  ),
  ...section(
    { legacy: 'basic/transports#protocol-version-header' },
    must('client', 'Every request after initialize has the MCP-Protocol-Version header.', [
      'mcp.client.http.version-header',
    ]),
    should('client', 'That header names the negotiated version.', ['mcp.client.http.negotiated-version']),
    should('server', 'With no header and no other way to know, 2025-03-26 is assumed.', 'internal'),
    must('server', 'An invalid or unsupported version header gets status 400.', ['mcp.http.version-header']),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#protocol-version-header' },
    must('client', 'Every POST has the MCP-Protocol-Version header.', ['mcp.client.http.mirrored-headers']),
    must('client', 'That header equals the version in the body.', ['mcp.client.http.mirrored-headers']),
    must('server', 'A version header that is missing or differs from the body gets status 400 and error -32020.', [
      'mcp.http.header-mismatch',
    ]),
    must('server', 'An unsupported version gets status 400.', ['mcp.http.error-status']),
    must('server', 'An unknown method gets status 404.', ['mcp.http.error-status']),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#standard-request-headers' },
    must('client', 'Every request has its method in Mcp-Method.', ['mcp.client.http.mirrored-headers']),
    must('client', 'A call, a read and a prompt have their name or URI in Mcp-Name.', [
      'mcp.client.http.mirrored-headers',
    ]),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#custom-headers-from-tool-parameters' },
    must('client', 'A parameter marked x-mcp-header is mirrored in an Mcp-Param header.', [
      'mcp.client.http.param-headers',
    ]),
    must('client', 'A parameter that is null or absent gets no header.', ['mcp.client.http.param-headers']),
    must('server', 'An x-mcp-header name is an HTTP token: not empty, with no control character.', [
      'mcp.tools.header-annotations',
    ]),
    must('server', 'The x-mcp-header names of a tool differ by more than case.', ['mcp.tools.header-annotations']),
    must('server', 'Only strings, safe integers and booleans are marked.', ['mcp.tools.header-annotations']),
    must('server', 'Only properties reached through `properties` alone are marked.', ['mcp.tools.header-annotations']),
    must('client', 'A tool whose marks break these rules is left out of the list.', ['mcp.client.tools.invalid-marks']),
    should('client', 'Leaving a tool out is logged.', 'internal'),
    should('client', 'After error -32020 for a parameter, the tools are listed again and the call is retried.', [
      'mcp.client.http.relists',
    ]),
    must('other', 'An intermediary forwards Mcp-Param headers that it does not know.', 'party'),
    must('server', 'An Mcp-Param header with invalid characters is rejected.', ['mcp.http.param-headers']),
    must('server', 'An Mcp-Param header that is missing or differs from the body gets status 400 and error -32020.', [
      'mcp.http.param-headers',
    ]),
    must('server', 'No header is expected for a parameter that is null or absent.', ['mcp.http.param-headers']),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#value-encoding' },
    must('client', 'A value that is not plain ASCII is sent in Base64, between the lower-case markers.', [
      'mcp.client.http.mirrored-headers',
      'mcp.client.http.param-headers',
    ]),
    must('client', 'A plain value that looks like the markers is sent in Base64 too.', [
      'mcp.client.http.param-headers',
    ]),
    must('server', 'An encoded value is decoded before it is compared.', ['mcp.http.header-decoding']),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#case-sensitivity' },
    must('server', 'Header names are read whatever their case.', ['mcp.http.header-decoding']),
    must('client', 'Header names are read whatever their case.', ['mcp.client.http.reads-answers']),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#server-validation' },
    must('server', 'A standard header that is missing or differs from the body gets status 400 and error -32020.', [
      'mcp.http.header-mismatch',
    ]),
    should('server', 'Integers are compared as numbers, not as text.', ['mcp.http.header-decoding']),
    must('other', 'An intermediary that finds a bad header answers with an error status.', 'party'),
    should('other', 'An intermediary trusts mirrored headers only in a version that validates them.', 'party'),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#earlier-streamable-http-revisions' },
    should('server', 'A modern-only server answers GET and DELETE with status 405.', ['mcp.http.no-sessions']),
    should('server', 'A modern-only server neither issues nor echoes a session id, and ignores Last-Event-ID.', [
      'mcp.http.no-sessions',
    ]),
  ),
  ...section(
    { modern: 'basic/transports/streamable-http#httpsse-transport-2024-11-05' },
    should('both', 'The old HTTP+SSE transport is not adopted, and is migrated from.', 'deployment'),
  ),
];
