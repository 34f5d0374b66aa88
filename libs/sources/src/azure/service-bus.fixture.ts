import { createHmac } from 'node:crypto';
import type { WebReply, WebRequest } from '@tideline/test/servers';

const SHARED_KEY = 'c2VydmljZS1idXMta2V5K3NlY3JldA==';

export const connectionStringFor = (address: string, key = SHARED_KEY): string =>
  `Endpoint=sb://${address};SharedAccessKeyName=Manage;SharedAccessKey=${key};UseDevelopmentEmulator=true`;

/** Whether the token is signed with the key, has not expired, and is for `path` or something that holds it. */
export function isSharedAccessToken(token: string, path: string): boolean {
  const [, resource = '', signature = '', expiry = ''] =
    /^SharedAccessSignature sr=([^&]+)&sig=([^&]+)&se=(\d+)&skn=Manage$/.exec(token) ?? [];
  const expected = createHmac('sha256', SHARED_KEY).update(`${resource}\n${expiry}`).digest('base64');
  const scope = URL.parse(decodeURIComponent(resource))?.pathname.replace('/$management', '') ?? 'none';
  return decodeURIComponent(signature) === expected && Number(expiry) * 1000 > Date.now() && path.startsWith(scope);
}

export interface StoredEntity {
  /** Absent from the reply if it is undefined. */
  active: number | undefined;
  sessions?: boolean;
}

const ATOM = 'xmlns="http://www.w3.org/2005/Atom"';

function entryOf(path: string, { active, sessions = false }: StoredEntity): string {
  const [name, subscription] = path.split('/Subscriptions/');
  const kind = subscription ? 'SubscriptionDescription' : 'QueueDescription';
  const counts = `<CountDetails xmlns:d2p1="http://schemas.microsoft.com/netservices/2011/06/servicebus">
    <d2p1:ActiveMessageCount>${String(active)}</d2p1:ActiveMessageCount>
    <d2p1:DeadLetterMessageCount>40</d2p1:DeadLetterMessageCount>
    <d2p1:ScheduledMessageCount>50</d2p1:ScheduledMessageCount></CountDetails>`;
  return `<entry ${ATOM}><title type="text">${String(subscription ?? name)}</title><content type="application/xml">
    <${kind} xmlns="http://schemas.microsoft.com/netservices/2010/10/servicebus/connect">
    <RequiresSession>${String(sessions)}</RequiresSession><MessageCount>${String((active ?? 0) + 90)}</MessageCount>
    ${active === undefined ? '' : counts}</${kind}></content></entry>`;
}

/** The management API of a Service Bus namespace. A subscription's key is `TOPIC/Subscriptions/NAME`. */
export function serviceBusApi(
  entities: Record<string, StoredEntity>,
  bearer?: string,
): (request: WebRequest) => WebReply {
  const headers = { 'content-type': 'application/atom+xml;charset=utf-8' };
  return ({ url, headers: { authorization = '' } }) => {
    const path = decodeURIComponent(url.pathname);
    if (!isSharedAccessToken(authorization, path) && authorization !== `Bearer ${String(bearer)}`)
      return { status: 401 };
    const found = entities[path.slice(1)];
    if (found) return { headers, body: entryOf(path.slice(1), found) };
    const listed = Object.entries(entities).filter(([name]) =>
      /^\/\$Resources\/Queues$/i.test(path) ? !name.includes('/Subscriptions/') : name.startsWith(`${path.slice(1)}/`),
    );
    const page = listed
      .slice(Number(url.searchParams.get('$skip')))
      .slice(0, Number(url.searchParams.get('$top') ?? 100));
    const entries = page.map(([name, entity]) => entryOf(name, entity)).join('');
    return { headers, body: `<feed ${ATOM}><title type="text">Publicly Listed Services</title>${entries}</feed>` };
  };
}
