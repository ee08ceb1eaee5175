// Runs inside scripts/testbeds/etcd. Each test has an etcd of its own beside that one.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { masterProcess, shoalAt, testClient } from '../support/cluster.ts';
import { start } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';

const PASSWORD = ' a password: "é" ';
let lastPort = 3000;

async function startEtcd(scheme, ...flags) {
  const [url, peer] = [`${scheme}://127.0.0.1:${++lastPort}`, `http://127.0.0.1:${++lastPort}`];
  const urls = [`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`, `--listen-peer-urls=${peer}`];
  await start('etcd', ['--data-dir', testFolder(), '--bcrypt-cost=4', ...urls, ...flags]).says(/serving .*client req/);
  return url;
}

/** Turns users on. Returns the master's flags, and etcdctl as root. */
function addUser(url, ...tls) {
  const etcdctl = (...args) => execFileSync('etcdctl', [`--endpoints=${url}`, ...tls, ...args], { stdio: 'pipe' });
  etcdctl('user', 'add', 'root:root');
  etcdctl('user', 'add', 'shoal', `--new-user-password=${PASSWORD}`);
  etcdctl('role', 'add', 'shoal');
  etcdctl('role', 'grant-permission', 'shoal', '--prefix', 'readwrite', 'shoal/');
  etcdctl('user', 'grant-role', 'shoal', 'shoal');
  etcdctl('auth', 'enable');
  return (...args) => etcdctl('--user=root:root', ...args);
}

const asUser = (password = PASSWORD) => [
  '--etcd-user=shoal',
  `--etcd-password-file=${join(testFolder({ password: `${password}\n` }), 'password')}`,
];

/** An authority, and certificates from it for the server and for two clients, of which one has a common name. */
function certificates() {
  const cwd = testFolder();
  const make = (name, subject, ...more) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-noenc', '-keyout', `${name}.key`];
    execFileSync('openssl', ['req', '-x509', ...key, '-subj', subject, '-out', name, ...more], { cwd, stdio: 'pipe' });
  };
  const signed = ['-CA', 'ca', '-CAkey', 'ca.key', '-addext', 'subjectAltName=IP:127.0.0.1'];
  make('ca', '/CN=authority');
  make('server', '/O=etcd', ...signed);
  make('named', '/CN=shoal', ...signed);
  make('nameless', '/O=shoal', ...signed);
  const pair = (certFlag, keyFlag, name) => [`${certFlag}=${cwd}/${name}`, `${keyFlag}=${cwd}/${name}.key`];
  return { ca: join(cwd, 'ca'), pair };
}

async function expectRefusal(url, flags, words) {
  const master = shoalAt('', 'master', '--state', testFolder(), '--listen=127.0.0.1:0', '--etcd', url, ...flags);
  const { code, stderr } = await master.outcome;
  expect(stderr).toMatch(words);
  expect(stderr).not.toContain('a password:');
  expect(code).toBeGreaterThan(0);
}

/** One master stores a job, and the next finds it. */
async function expectToKeepState(url, flags, meanwhile = () => {}) {
  const first = await masterProcess(testFolder(), '127.0.0.1:0', '--etcd', url, ...flags);
  await meanwhile();
  const { id } = await testClient(first.address).submit('examples/two-groups.ts');
  first.child.kill('SIGTERM');
  expect((await first.outcome).stderr).not.toMatch(/leads no more|a password/);
  const second = await masterProcess(testFolder(), '127.0.0.1:0', '--etcd', url, ...flags);
  expect(await testClient(second.address).jobs()).toMatchObject([{ id }]);
}

test('a master logs in as a user, and again when its token is void', async () => {
  const url = await startEtcd('http');
  const etcdctl = addUser(url);
  await expectRefusal(url, [], /user name is empty.*--etcd-user/);
  await expectRefusal(url, asUser('wrong'), /invalid user ID or password/);
  await expectRefusal(url, [...asUser(), '--etcd-prefix=other'], /permission denied.*below the prefix/);
  await expectToKeepState(url, asUser(), () => {
    etcdctl('auth', 'disable');
    etcdctl('auth', 'enable');
  });
});

test('users may be turned on under a master that has a password', async () => {
  const url = await startEtcd('http');
  await expectToKeepState(url, asUser(), () => addUser(url));
});

test('a master shows a client certificate, alone or with a password', async () => {
  const { ca, pair } = certificates();
  const server = pair('--cert-file', '--key-file', 'server');
  const url = await startEtcd('https', ...server, `--trusted-ca-file=${ca}`, '--client-cert-auth');
  const showing = (name) => [`--etcd-ca=${ca}`, ...pair('--etcd-cert', '--etcd-key', name)];
  await Promise.all([
    expectRefusal(url, [], /--etcd-ca/),
    expectRefusal(url, [`--etcd-ca=${ca}`], /--etcd-cert/),
    expectRefusal(url, [`--etcd-cert=${ca}`], /certificate and its key go together/),
    expectRefusal(url, [`--etcd-cert=${ca}`, `--etcd-key=${ca}`], /cannot use etcd's client certificate/),
    expectRefusal(url.replace('https', 'http'), showing('named'), /must be https/),
  ]);
  await expectToKeepState(url, [...showing('named'), '--etcd-prefix=first']);

  addUser(url, `--cacert=${ca}`, ...pair('--cert', '--key', 'nameless'));
  await expectRefusal(url, [...showing('named'), ...asUser()], /no common name/);
  await expectToKeepState(url, [...showing('nameless'), ...asUser()]);
});

test('a gateway that is off is named', async () => {
  await expectRefusal(await startEtcd('http', '--enable-grpc-gateway=false'), [], /JSON gateway is off/);
});
