import { Client, type Output } from "../../src/client/index.ts";
import { CONNECTION } from "./connection.ts";
import { announce } from "./notice.ts";
import { SharedState } from "./shared-state.ts";
import { isRefusal } from "./use-answer.ts";

const STORED_KEY = "rankledger-key";
const INVALID_KEY = "The key is no longer valid, so you are signed out.";

export type Holder = Output<"whoami">;
export type Role = Holder["roles"][number];

interface SignIn {
  readonly client: Client;
  /** Reads the same boards with private players hidden, for a screen that others see. */
  readonly onlooker: Client;
  /** Absent until someone signs in. */
  readonly holder?: Holder;
}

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
      announce(INVALID_KEY);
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

/** Whether this tab has kept a key that the server has yet to confirm. */
export function isResuming(): boolean {
  return !session.value.holder && sessionStorage.getItem(STORED_KEY) !== null;
}

/** Signs in with the kept key. Only the server's refusal forgets it: after an outage, call this again. */
export async function resumeSession(): Promise<void> {
  try {
    await signIn(sessionStorage.getItem(STORED_KEY) as string);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    signOut();
    announce(INVALID_KEY);
  }
}
