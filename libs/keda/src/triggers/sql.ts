import { loginOf } from './access.ts';
import type { Parameters } from './parameters.ts';
import { thresholds, type Translator } from './trigger.ts';

/** A whole connection string beats the keys for its parts. */
function connectionOf(parameters: Parameters, whole: string, user: string, build: () => string): object {
  if (parameters.has(whole)) {
    parameters.accept('host', 'port', 'dbName', 'sslmode', 'password', user);
    return { urlSecretRef: parameters.secret(whole) };
  }
  if (!parameters.has('host')) parameters.refuse(whole, 'is required, or else host, port and dbName');
  return { ...parameters.compose('url', build), ...loginOf(parameters, { username: user, password: 'password' }) };
}

export const postgresql: Translator = (parameters) => {
  const keyword = (key: string): string =>
    `${key.toLowerCase()}='${parameters.required(key).replace(/['\\]/g, '\\$&')}'`;
  const keywords = (): string => ['host', 'port', 'dbName', 'sslmode'].map(keyword).join(' ');
  const connection = connectionOf(parameters, 'connection', 'userName', keywords);
  return {
    source: { postgresql: { ...connection, query: parameters.required('query') } },
    ...thresholds(parameters, 'targetQueryValue'),
  };
};

export const mysql: Translator = (parameters) => {
  const url = (): string =>
    `mysql://${parameters.required('host')}:${parameters.required('port')}/${encodeURIComponent(parameters.required('dbName'))}`;
  const connection = connectionOf(parameters, 'connectionString', 'username', url);
  return {
    source: { mysql: { ...connection, query: parameters.required('query') } },
    ...thresholds(parameters, 'queryValue'),
  };
};
