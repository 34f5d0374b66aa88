export const code = (text: string): string => `\`${text}\``;

/** The anchor that GitHub gives a heading. */
function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
}

export function link(heading: string, file = ''): string {
  return `[${heading}](${file}#${anchorOf(heading)})`;
}

/** Text from a comment or a description, on one line, with what Markdown would swallow escaped. */
export function prose(text = ''): string {
  return text
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/`[^`]*`|[<*]|\b[a-z]+:\/\/[^\s,;]*[^\s,;.]/g, (found) => {
      if (found.startsWith('`')) return found;
      return found.length === 1 ? `\\${found}` : code(found);
    });
}

/** Cells are not padded, so that one changed row is one changed line. Columns with nothing in them are left out. */
export function table(head: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  const used = head.map((_, column) => rows.some((row) => row[column]));
  const line = (cells: string[]): string => {
    const kept = cells.filter((_, column) => used[column]);
    return `| ${kept.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  };
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}

export function page(title: string, origin: string, blocks: string[]): string {
  const notice = `<!-- Generated from ${origin} by \`npm run generate\`. Do not edit. -->`;
  return `${[notice, `# ${title}`, ...blocks].filter(Boolean).join('\n\n')}\n`;
}
