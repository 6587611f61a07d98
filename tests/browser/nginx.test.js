// The page behind installer/nginx/escarp.conf, with TLS, a prefix and two servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { it } from "node:test";

import { DESKTOP, launchChromium, waitUntil } from "./harness/chromium.js";
import { serve, startProgram, temporaryFolder } from "./harness/escarp.js";
import { CENTER, writeSite } from "./harness/site.js";
import { visit } from "./harness/visitor.js";

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

/** Only the ports, the folders and the prefix differ from the shipped file. */
async function startNginx(port, servers) {
  const folder = temporaryFolder();
  const certificate = "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem";
  execFileSync("openssl", certificate.split(" "), { cwd: folder, stdio: "ignore" });
  const shipped = readFileSync(new URL("../../installer/nginx/escarp.conf", import.meta.url), "utf8")
    .replace(/(?<=server 127.0.0.1:)847([12])/g, (_, number) => servers[number - 1].port)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace("location / ", "location /site/ ")
    .replaceAll(/\/etc\/ssl\/escarp\/|\/var\/cache\//g, "");
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const main = "daemon off; master_process off; pid nginx.pid; events {}";
  writeFileSync(join(folder, "nginx.conf"), `${main} http { ${paths.join(" ")}\n${shipped} }`);
  const env = { ...process.env, PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
  const nginx = startProgram("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { env });
  await waitUntil(() => existsSync(join(folder, "nginx.pid")));
  return nginx;
}

it("goes on with a flight when the server behind nginx that draws it is killed", async (test) => {
  const folder = writeSite();
  const port = await freePort();
  // The colour of the pond shows which server is drawing.
  const start = async (color) => serve(folder, [
    "site.escarp", "--set", `layers.Pond.color=${color}`,
    "--token", "shared-by-both-servers", "--public-url", `https://127.0.0.1:${port}/site/`,
  ], { port: await freePort() });
  const servers = { red: await start("#ff0000"), green: await start("#00ff00") };
  const nginx = await startNginx(port, Object.values(servers));
  const browser = await launchChromium();
  // The camera circles the pond for as long as a key is held.
  const link = `${servers.red.url}#eye=${CENTER[0]},${CENTER[1] - 1000},1100&angles=0,-45,0&hidden=layer2`;
  const visitor = await visit(test, browser, link, { ...DESKTOP, ignoreHTTPSErrors: true });
  test.after(() => Promise.all([browser.close(), nginx.stop(), servers.red.stop(), servers.green.stop()]));

  await visitor.waitForPicture();
  const [first, second] = (await visitor.colors()).red.count > 1000 ? ["red", "green"] : ["green", "red"];
  await visitor.page.keyboard.down("l");
  await visitor.waitForFrames(5);
  await servers[first].stop();
  await waitUntil(async () => (await visitor.colors())[second].count > 1000);
  await visitor.page.keyboard.up("l");
  await visitor.waitForPicture();
  const colors = await visitor.colors();
  assert.deepEqual([colors[first].count, colors.blue.count], [0, 0]);
  assert.notEqual((await visitor.camera()).heading, 0);
  assert.ok(await visitor.page.getByRole("alert").isHidden());
});
