// An example subscriber: it prints when each action starts and ends.
//
//   npm install && node subscribe.mjs [URL]
import { connect } from "@nats-io/transport-node";

const nats = await connect({
  servers: process.argv[2] ?? "127.0.0.1:4222",
  // Wait for the recognizer's embedded server, and outlast its restarts.
  waitOnFirstConnect: true,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 100,
});
process.once("SIGINT", () => nats.close());

const events = nats.subscribe("actions.*.event.*");
await nats.flush();
console.error("listening");

for await (const received of events) {
  // Names in the subject are percent-encoded; the body has them as they are.
  const { type, camera, label, offset, since, reason } = received.json();
  if (type === "start") {
    console.log(`${camera}: ${label} started`);
  } else if (type === "end") {
    console.log(`${camera}: ${label} ended after ${(offset - since).toFixed(1)} s (${reason})`);
  }
}
