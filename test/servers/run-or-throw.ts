import { runProcess } from '../stack/index.ts';

export async function runOrThrow(...call: Parameters<typeof runProcess>): Promise<string> {
  const { code, stdout, stderr } = await runProcess(...call);
  if (code !== 0) throw new Error(`${call[0]} failed:\n${stderr}`);
  return stdout;
}
