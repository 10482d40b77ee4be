import { Client, type Output } from "../../src/client/index.ts";
import { announce } from "./notice.ts";
import { SharedState } from "./shared-state.ts";

const STORED_KEY = "rankledger-key";

export type Holder = Output<"whoami">;
export type Role = Holder["roles"][number];

interface SignIn {
  readonly client: Client;
  /** Reads the same boards with private players hidden, for a screen that others see. */
  readonly onlooker: Client;
  /** Absent until someone signs in. */
  readonly holder?: Holder;
}

/** No retries: the console shows a failure at once, and its own polling tries again. */
const CONNECTION = { url: location.origin, retries: 0, timeoutMs: 10_000 };
const keyless = new Client(CONNECTION);
const ANONYMOUS: SignIn = { client: keyless, onlooker: keyless };

export const session = new SharedState(ANONYMOUS);

export function api(): Client {
  return session.value.client;
}

export function holds(role: Role): boolean {
  return session.value.holder?.roles.some((held) => held === role || held === "admin") ?? false;
}

/** Whether the key is an admin's for all boards, which managing keys and reading the node's status need. */
export function isOwner(): boolean {
  return holds("admin") && !session.value.holder?.boards;
}

export async function signIn(key: string): Promise<void> {
  async function send(request: Request): Promise<Response> {
    const response = await fetch(request);
    if (response.status === 401 && api() === client) {
      signOut();
      announce("The key is no longer valid, so you are signed out.");
    }
    return response;
  }
  const client = new Client({ ...CONNECTION, key, fetch: send });
  const onlooker = new Client({
    ...CONNECTION,
    key,
    fetch(request) {
      request.headers.set("rankledger-privacy", "public");
      return send(request);
    },
  });
  const holder = await client.call("whoami");
  sessionStorage.setItem(STORED_KEY, key);
  session.set({ client, onlooker, holder });
}

export function signOut(): void {
  sessionStorage.removeItem(STORED_KEY);
  session.set(ANONYMOUS);
}

export async function resumeSession(): Promise<void> {
  const key = sessionStorage.getItem(STORED_KEY);
  if (!key) return;
  await signIn(key).catch((error: Error) => {
    signOut();
    announce(`You are signed out: ${error.message}`);
  });
}
