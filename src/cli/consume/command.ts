import type { Command } from "commander";
import { addCommand } from "../command.ts";
import { choice, type Field, text, toggle } from "../fields.ts";
import type { ConsumeValues } from "./run-consume.ts";

function whole(help: string, lowest: number, otherwise?: number): Field {
  const parse = (given: string): number => {
    if (/^\d{1,9}$/.test(given) && Number(given) >= lowest) return Number(given);
    throw new Error(`it must be a whole number from ${lowest} up`);
  };
  return { value: "n", help: otherwise ? `${help} (${otherwise})` : help, parse, otherwise: () => otherwise };
}

export function addConsumeCommand(program: Command): void {
  addCommand<ConsumeValues>(program, {
    usage: "consume <broker>",
    summary: "Record the events of a NATS JetStream stream or a Kafka topic, each once",
    examples: [
      "consume nats://localhost:4222/SCORES --season arena",
      "consume kafka://kafka-1:9092,kafka-2:9092/scores --tls --sasl scram-sha-512 --metrics-port 9464",
    ],
    fields: {
      broker: text("url", "nats://host:4222/STREAM or kafka://host:9092/topic"),
      season: text("season", "the board or season for events that name no boards"),
      group: text("name", "consumers with one name share the messages (rankledger-STREAM, or rankledger-topic)"),
      subject: text("subject", "NATS: only this part of the stream"),
      deadLetter: text("name", "the subject or topic for bad messages (rankledger.dead.STREAM, or topic.dead)"),
      maxUnroutable: whole("messages in a row that may reach no board and become dead letters", 0, 20),
      concurrency: whole("requests to the server at once", 1, 4),
      timeout: whole("seconds until the broker gives a dead consumer's messages to another", 1, 15),
      metricsPort: whole("serve Prometheus metrics at /metrics on this port", 0),
      metricsHost: { ...text("host", "the address for that port (127.0.0.1)"), otherwise: () => "127.0.0.1" },
      tls: toggle("require TLS"),
      tlsCa: text("file", "the authority that signed the broker's certificate (NATS_CA, KAFKA_CA)"),
      tlsCert: text("file", "a client certificate (NATS_CERT, KAFKA_CERT)"),
      tlsKey: text("file", "its private key (NATS_KEY, KAFKA_KEY)"),
      creds: text("file", "NATS: a credentials file (NATS_CREDS)"),
      nkey: text("file", "NATS: a file with an NKey seed (NATS_NKEY)"),
      sasl: choice(
        ["plain", "scram-sha-256", "scram-sha-512"],
        "Kafka: how to send KAFKA_USER and KAFKA_PASSWORD (plain)",
      ),
    },
    run: async (run) => (await import("./run-consume.ts")).runConsume(run),
  });
}
