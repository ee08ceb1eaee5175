import { checkOptionNames, invalid, ShoalError } from '@shoal/base';

/** How a master proves itself to etcd, and etcd to it. Certificates and the key are PEM text. */
export interface EtcdAccess {
  /** One of etcd's users, who may read and write the keys below the prefix. */
  readonly user?: string;
  readonly password?: string;
  /** The authority that signed the members' certificates. Default: those that Node trusts. */
  readonly ca?: string;
  /** A client certificate. */
  readonly cert?: string;
  readonly key?: string;
}

/** Throws unless the settings belong together. No message quotes a secret. */
export function checkAccess(urls: readonly string[], access: EtcdAccess): void {
  const { user, password, ca, cert, key } = access;
  const refuse = (problem: string): never => {
    throw new ShoalError('INVALID_ARGUMENT', problem);
  };
  checkOptionNames(access, ['user', 'password', 'ca', 'cert', 'key'], 'the options of etcd, besides urls and prefix,');
  if (!Array.isArray(urls) || urls.length === 0) throw invalid("etcd's URLs", 'a list of at least one', urls);
  for (const url of urls) {
    if (String(url).includes('@')) refuse('an etcd URL may hold no credentials: give a user and a password');
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) throw invalid('an etcd URL', 'like http://HOST:2379', url);
    if ((ca ?? cert) !== undefined && !url.startsWith('https:')) refuse(`with certificates, ${url} must be https`);
  }
  for (const [name, value] of Object.entries(access)) {
    if (value !== undefined && (typeof value !== 'string' || value === '')) refuse(`etcd's ${name} must be some text`);
  }
  if (!user !== !password) refuse("etcd's user and password go together");
  if (!cert !== !key) refuse("etcd's client certificate and its key go together");
}
