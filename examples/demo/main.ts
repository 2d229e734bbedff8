import { play } from "./play";
import { onThrowawayServer } from "./throwaway-server";

await onThrowawayServer(play);
