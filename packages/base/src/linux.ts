/**
 * The one check ahead of all that only Linux has: /proc, cgroups, abstract sockets and memfd. With SHOAL_NO_LINUX set,
 * the fallbacks that macOS takes run here too.
 */
export function isLinux(): boolean {
  return process.platform === 'linux' && !process.env.SHOAL_NO_LINUX;
}
