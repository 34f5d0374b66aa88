const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Undefined unless the text is a finite decimal number. */
export function decimalOf(text: string): number | undefined {
  return DECIMAL.test(text.trim()) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

/** The spellings that Go reads as booleans. */
export function booleanOf(text: string): boolean | undefined {
  if (/^(1|t|true)$/i.test(text.trim())) return true;
  return /^(0|f|false)$/i.test(text.trim()) ? false : undefined;
}

export function listOf(text: string | undefined): string[] | undefined {
  return text
    ?.split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}
