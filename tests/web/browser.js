import { execFileSync } from 'node:child_process';

import { chromium } from 'playwright-core';

/** The Chromium on the PATH, kept from calling anyone on its own. */
export function launch() {
  return chromium.launch({
    executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic', '--no-proxy-server'],
  });
}
