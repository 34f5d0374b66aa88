// Parsing YAML blocks the event loop far longer than JSON of the same size.
export const MAX_YAML_BYTES = 128 * 1024;
const MAX_DEPTH = 64;
const MAX_ALIASES = 100;

/** Parses one YAML document from a server that is not trusted. Errors give a position, and never quote the text. */
export async function parseYamlDocument(text: string): Promise<unknown> {
  const { Composer, Lexer, Parser } = await import('yaml');
  const parser = new Parser();
  const tokens = [];
  // YAML counts a lone CR as a line break, but the library does not.
  for (const lexeme of new Lexer().lex(text.replaceAll(/\r(?!\n)/g, '\n'))) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) throw new SyntaxError(`the YAML is nested over ${String(MAX_DEPTH)} deep`);
  }
  tokens.push(...parser.end());

  // The check for repeated keys takes quadratic time.
  const composer = new Composer({ merge: true, uniqueKeys: false, logLevel: 'silent' });
  const [document] = composer.compose(tokens, true, text.length);
  const fault = document?.errors[0];
  if (fault) throw new SyntaxError(`the reply is not YAML: ${fault.code} at character ${String(fault.pos[0])}`);
  try {
    return document?.toJS({ maxAliasCount: MAX_ALIASES });
  } catch {
    throw new SyntaxError(`the YAML has an unknown alias, or aliases that expand over ${String(MAX_ALIASES)} times`);
  }
}
