// Renews the README's picture from the sample fleet of tools/run.
//
//   node tests/web/screenshot.js http://127.0.0.1:7411/ docs/page.png
import { launch } from './browser.js';

const [address, path] = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
await page.goto(`${address}#coll=reports&node=station-1&tz=Europe/Paris`);
await page.locator('.plot canvas').first().waitFor();
await page.getByText('Live', { exact: true }).waitFor();
await page.screenshot({ path });
await browser.close();
