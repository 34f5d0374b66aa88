/** What became of a delivery. GitHub shows the message under "Recent deliveries". */
export interface Answer {
  status: number;
  outcome: 'reserved' | 'released' | 'ignored' | 'unauthorized' | 'invalid' | 'limited' | 'failed';
  message: string;
}

export const ignored = (message: string): Answer => ({ status: 200, outcome: 'ignored', message });

export const invalid = (status: number, message: string): Answer => ({ status, outcome: 'invalid', message });

export const limited = (message: string): Answer => ({ status: 429, outcome: 'limited', message });
