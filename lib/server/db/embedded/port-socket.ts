import { Duplex } from "node:stream";
import type { MessagePort } from "node:worker_threads";

/** What node-postgres needs of a socket, over a port to another thread. */
export class PortSocket extends Duplex {
  constructor(private readonly port: MessagePort) {
    super({ allowHalfOpen: false });
    port.on("message", ({ buffer, byteOffset, length }: Uint8Array) => {
      if (length > 0) this.push(Buffer.from(buffer, byteOffset, length));
    });
    port.on("close", () => this.destroy());
  }

  connect(): void {
    process.nextTick(() => this.emit("connect"));
  }

  setNoDelay(): void {}
  ref(): void {}
  unref(): void {}
  override _read(): void {}

  /** The driver corks the messages of one query, so that they cross together. */
  override _writev(writes: { chunk: Buffer }[], done: () => void): void {
    const bytes = Buffer.allocUnsafeSlow(writes.reduce((sum, { chunk }) => sum + chunk.length, 0));
    let offset = 0;
    for (const { chunk } of writes) offset += chunk.copy(bytes, offset);
    this.port.postMessage(bytes, [bytes.buffer]);
    done();
  }

  override _final(done: () => void): void {
    done();
    this.destroy();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.port.close();
    done(error);
  }
}
