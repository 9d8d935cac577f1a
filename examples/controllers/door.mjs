#!/usr/bin/env node
// Usage: door.mjs USER. Exits 0 if the door opened.
import { createConnection } from "node:net";

const { EDGESIG_SOCKET = "/run/edgesig/verifier.sock", SIGN_SECONDS = "15" } = process.env;

// One Varlink call: JSON and a NUL byte each way. Gives the state, or the error's name.
async function verify(user) {
  const timeout = Number(SIGN_SECONDS);
  const signal = AbortSignal.timeout(Math.ceil(timeout + 60) * 1000);
  const socket = createConnection({ path: EDGESIG_SOCKET, signal }).setEncoding("utf8");
  const call = { method: "io.edgesig.Verifier.Verify", parameters: { user, timeout }, more: true };
  socket.write(JSON.stringify(call) + "\0");
  let rest = "";
  for await (const chunk of socket) {
    const replies = (rest + chunk).split("\0");
    rest = replies.pop();
    for (const { error, parameters, continues } of replies.map((text) => JSON.parse(text))) {
      if (error) return error;
      if (!continues) return parameters.state;
      if (parameters.state === "ready") console.log("Please sign");
    }
  }
  throw new Error("the daemon hung up");
}

async function mayEnter(user) {
  let outcome = "retry";
  for (let tries = 0; tries < 3 && outcome === "retry"; tries++) {
    outcome = await verify(user).catch((error) => console.error(error.message));
  }
  return outcome === "match";
}

if (process.argv.length !== 3) {
  console.error("usage: door.mjs USER");
  process.exitCode = 2;
} else if (await mayEnter(process.argv[2])) {
  console.log("Door open"); // drive the lock here
} else {
  console.log("Door shut");
  process.exitCode = 1;
}
