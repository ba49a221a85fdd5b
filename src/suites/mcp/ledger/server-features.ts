import { FROM_NOVEMBER, LEGACY, MODERN, must, type Requirement, section, should } from './requirement.ts';

export const serverFeatureRequirements: Requirement[] = [
  ...section(
    'server/tools#user-interaction-model',
    should('client', 'A person can deny a tool call.', 'interface'),
    should('client', 'Offered tools and calls are shown, and calls are confirmed.', 'interface'),
  ),
  ...section(
    'server/tools#capabilities',
    must('server', 'A server with tools declares the capability.', ['mcp.capabilities.declared']),
    must('server', 'A server that declares tools lists them.', ['mcp.capabilities.served'], MODERN),
    must('server', 'The tools do not depend on the connection or on earlier requests.', ['mcp.lists.stable'], MODERN),
    should('server', 'Tools are listed in a steady order.', ['mcp.tools.stable-order'], MODERN),
  ),
  ...section(
    'server/tools#list-changed-notification',
    should('server', 'A change to the tools is announced, if listChanged was declared.', 'cause'),
  ),
  ...section(
    'server/tools#tool',
    must('server', 'An inputSchema is a valid JSON Schema object.', ['mcp.tools.input-schema'], FROM_NOVEMBER),
    must('client', 'Annotations from an untrusted server are not trusted.', 'internal'),
  ),
  ...section(
    'server/tools#tool-names',
    should('server', "A tool's name has 1 to 128 characters.", ['mcp.tools.names'], FROM_NOVEMBER),
    should(
      'server',
      "A tool's name has only ASCII letters, digits, underscores, hyphens and dots.",
      ['mcp.tools.names'],
      FROM_NOVEMBER,
    ),
    should('server', 'Tool names are case-sensitive.', ['mcp.tools.case-sensitive'], FROM_NOVEMBER),
    should('client', 'Tool names are case-sensitive.', 'internal', FROM_NOVEMBER),
    should('server', 'Tool names are unique.', ['mcp.tools.unique-names'], FROM_NOVEMBER),
    should(
      'client',
      "Tools of the same name on different servers are told apart, and not by the server's name.",
      'interface',
      MODERN,
    ),
  ),
  ...section(
    'server/tools#x-mcp-header',
    should('server', 'No sensitive parameter is mirrored in a header.', ['mcp.tools.header-secrets'], MODERN),
  ),
  ...section(
    'server/tools#tool-result',
    should('server', 'A server that embeds resources has the resources capability.', [
      'mcp.resources.embedded-capability',
    ]),
    should('server', 'Structured content is given as text too.', ['mcp.tools.structured-text']),
    must('server', 'A tool with an outputSchema gives structured content that fits it.', [
      'mcp.tools.structured-content',
    ]),
    should('client', 'Structured content is validated against the outputSchema.', 'internal'),
  ),
  ...section(
    'server/tools#error-handling',
    should('server', "A tool's own failure is a result with isError, and an unknown tool is a protocol error.", [
      'mcp.tools.unknown-tool',
    ]),
    should('client', "A tool's failure is passed to the model.", 'interface', FROM_NOVEMBER),
  ),
  ...section(
    'server/tools#security-considerations',
    must('server', "A tool's input is validated.", ['mcp.tools.validates-input']),
    must('server', 'Tools are under access control.', 'hostile'),
    must('server', 'Tool calls are limited in rate.', 'unmeasured'),
    must('server', "A tool's output is sanitized.", 'meaning'),
    should('client', 'Sensitive calls are confirmed, and their input is shown first.', 'interface'),
    should('client', 'Results are validated, calls time out, and use is logged.', 'internal'),
  ),
  ...section(
    'server/resources#capabilities',
    must('server', 'A server with resources declares the capability.', ['mcp.capabilities.declared']),
    must('server', 'A server that declares resources lists them.', ['mcp.capabilities.served'], MODERN),
    must(
      'server',
      'The resources do not depend on the connection or on earlier requests.',
      ['mcp.lists.stable'],
      MODERN,
    ),
  ),
  ...section(
    'server/resources#list-changed-notification',
    should('server', 'A change to the resources is announced, if listChanged was declared.', 'cause'),
  ),
  ...section(
    'server/resources#common-uri-schemes',
    should('server', 'An https: URI is used only for what the client can fetch by itself.', 'meaning'),
    must('server', 'A URI follows RFC 3986.', ['mcp.resources.uris', 'mcp.resources.uri-templates']),
  ),
  ...section(
    'server/resources#error-handling',
    should('server', 'A missing resource gets error -32002.', ['mcp.resources.not-found'], LEGACY),
    must('server', 'A missing resource gets error -32602.', ['mcp.resources.not-found'], MODERN),
    must('server', 'A missing resource does not get an empty list of contents.', ['mcp.resources.not-found'], MODERN),
    should('server', 'An internal error has code -32603.', 'cause'),
    should('client', 'Error -32002 is still read as a missing resource.', 'internal', MODERN),
  ),
  ...section(
    'server/resources#security-considerations',
    must('server', 'Resource URIs are validated.', ['mcp.resources.not-found']),
    should('server', 'Sensitive resources are under access control, checked before each operation.', 'hostile'),
    must('server', 'Binary data is properly encoded.', ['mcp.content.base64']),
    must('server', 'File paths cannot lead out of their directory.', 'hostile', MODERN),
  ),
  ...section(
    'server/prompts#capabilities',
    must('server', 'A server with prompts declares the capability.', ['mcp.capabilities.declared']),
    must('server', 'A server that declares prompts lists them.', ['mcp.capabilities.served'], MODERN),
    must('server', 'The prompts do not depend on the connection or on earlier requests.', ['mcp.lists.stable'], MODERN),
  ),
  ...section(
    'server/prompts#list-changed-notification',
    should('server', 'A change to the prompts is announced, if listChanged was declared.', 'cause'),
  ),
  ...section(
    'server/prompts#promptmessage',
    must('server', 'An image is in Base64 and has a valid MIME type.', ['mcp.content.base64', 'mcp.content.mime-type']),
    must('server', 'Audio is in Base64 and has a valid MIME type.', ['mcp.content.base64', 'mcp.content.mime-type']),
    must('server', 'An embedded resource has a valid URI, a MIME type, and text or Base64 data.', [
      'mcp.prompts.get-shape',
      'mcp.content.base64',
      'mcp.content.mime-type',
    ]),
  ),
  ...section(
    'server/prompts#error-handling',
    should('server', 'An unknown prompt gets error -32602.', ['mcp.prompts.unknown-prompt']),
    should('server', 'A missing required argument gets error -32602.', ['mcp.prompts.missing-argument']),
    should('server', 'An internal error has code -32603.', 'cause'),
  ),
  ...section(
    'server/prompts#implementation-considerations',
    should('server', "A prompt's arguments are validated.", ['mcp.prompts.missing-argument']),
    should('client', 'A paged list of prompts is followed.', ['mcp.client.pagination.follows']),
    should('both', 'Negotiated capabilities are respected.', ['mcp.lifecycle.negotiated-capabilities']),
  ),
  ...section(
    'server/prompts#security',
    must('both', 'Prompts are guarded against injection and unauthorized access.', 'hostile'),
  ),
];
