import { InputError } from './input-error.ts';

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || first === 0 ? 'utf-16be' : 'utf-8';
}

function decodeBytes(bytes: Uint8Array): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder('windows-1252').decode(bytes);
  }
}

/** A file's text, in any encoding that spreadsheets and editors save, with every line ending in a line feed. */
export function decodeText(bytes: Uint8Array): string {
  const text = decodeBytes(bytes);
  if (text.includes('\0') || text.startsWith('PK\x03\x04')) {
    throw new InputError('this is not a text file; unpack it, or save the sheet as CSV');
  }
  return text
    .replace(/\r+\n?/g, '\n')
    .replace(/\uFEFF|\u200B/g, '')
    .replace(/\cZ\s*$/, '');
}
