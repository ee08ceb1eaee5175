import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { text as readText } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { messageOf, ShoalError } from '@shoal/base';
import type { EtcdAccess } from './access.ts';

interface Answer {
  readonly status: number;
  readonly text: string;
}

/** etcd checks a password slowly on purpose, so a login may outlast the attempt that began it, and serve the next. */
const LOGIN_MS = 10_000;
const IDLE_SOCKET_MS = 4000;
/** gRPC's Canceled, Unknown, DeadlineExceeded, Internal and Unavailable. */
const PASSING_CODES = [1, 2, 4, 13, 14];
/** A token expires, and is void after a restart or a change to any user. There is none if users were off at first. */
const NEEDS_LOGIN = /etcdserver: (invalid auth token|revision of auth store is old|user name is empty)/;
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [/^404/, 'Its JSON gateway is off, or this is not its client URL. Set enable-grpc-gateway to true'],
  [/user name is empty/, 'It has users: give --etcd-user and --etcd-password-file'],
  [/permission denied/, 'The user needs a role that may read and write the keys below the prefix'],
  [/CommonName/, 'With users on, its gateway takes only a client certificate that has no common name'],
  [/certificate required|bad certificate|unknown ca/, 'Give a client certificate that it trusts, with --etcd-cert'],
  [/self.signed|unable to (verify|get)/, 'Give the authority of its certificate, with --etcd-ca'],
];

/** The requests to one member of etcd, with the login that they need. */
export class MemberClient {
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #access: EtcdAccess;
  #token: Promise<string | undefined> | undefined;

  constructor(
    readonly url: string,
    access: EtcdAccess,
  ) {
    this.#access = access;
    this.#transport = url.startsWith('https:') ? https : http;
    const tls = this.#transport === https ? { secureContext: loadCertificates(access) } : {};
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS, ...tls });
  }

  /** Resolves with the reply. A `ShoalError` is a refusal that another attempt would meet too. */
  async post(path: string, request: object, signal: AbortSignal): Promise<unknown> {
    const login = this.#login();
    const answer = await this.#send(path, request, signal, await login);
    if (!this.#access.user || !NEEDS_LOGIN.test(answer.text)) return this.#read(path, answer);
    if (this.#token === login) this.#token = undefined;
    return this.#read(path, await this.#send(path, request, signal, await this.#login()));
  }

  #login(): Promise<string | undefined> | undefined {
    const { user: name, password } = this.#access;
    if (!name) return undefined;
    const path = 'auth/authenticate';
    this.#token ??= this.#send(path, { name, password }, AbortSignal.timeout(LOGIN_MS))
      .then((answer) => {
        if (answer.text.includes('authentication is not enabled')) return undefined;
        return (this.#read(path, answer) as { token: string }).token;
      })
      .catch((error) => {
        this.#token = undefined;
        throw error;
      });
    return this.#token;
  }

  async #send(path: string, body: object, signal: AbortSignal, token?: string): Promise<Answer> {
    const options = { method: 'POST', agent: this.#agent, signal, headers: token ? { authorization: token } : {} };
    const request = this.#transport.request(`${this.url}/v3/${path}`, options).on('error', () => {});
    try {
      const [response]: http.IncomingMessage[] = await once(request.end(JSON.stringify(body)), 'response');
      return { status: response.statusCode as number, text: (await readText(response)).trim() };
    } catch (error) {
      // OpenSSL's message is a line of codes around its reason.
      const { reason, code } = error as { reason?: string; code?: string };
      throw new Error(withRemedy(reason ?? (messageOf(error) || String(code))));
    }
  }

  #read(path: string, { status, text }: Answer): unknown {
    if (status === 200) return JSON.parse(text);
    const code = Number(/"code":\s*(\d+)/.exec(text)?.[1]);
    const lostNewToken = this.#access.user !== undefined && NEEDS_LOGIN.test(text);
    const passes = PASSING_CODES.includes(code) || status >= 500 || text.includes('too many requests') || lostNewToken;
    const message = `etcd at ${this.url} refused ${path}: ${withRemedy(`${status} ${text.slice(0, 300)}`)}`;
    throw passes ? new Error(message) : new ShoalError('STORE_FAILED', message);
  }
}

function loadCertificates({ ca, cert, key }: EtcdAccess): ReturnType<typeof createSecureContext> {
  try {
    return createSecureContext({ ca, cert, key });
  } catch (cause) {
    throw new ShoalError('INVALID_ARGUMENT', `cannot use etcd's client certificate and key: ${messageOf(cause)}`);
  }
}

function withRemedy(problem: string): string {
  const remedy = REMEDIES.find(([pattern]) => pattern.test(problem))?.[1];
  return remedy ? `${problem}. ${remedy}` : problem;
}
