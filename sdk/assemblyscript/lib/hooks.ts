// What the standard library would import from JavaScript. asconfig.json puts these in its place.
import { fd_write, random_get } from "./wasi/wasi_snapshot_preview1";

const words = memory.data(16);

function print(line: string): void {
  const bytes = String.UTF8.encode(line + "\n");
  store<usize>(words, changetype<usize>(bytes));
  store<u32>(words, bytes.byteLength, 4);
  fd_write(2, words, 1, words + 8);
}

let isAborting = false;

export function wasmpipe_abort(message: string | null = null, file: string | null = null, line: u32 = 0, column: u32 = 0): void {
  // Printing allocates, which may be what failed.
  if (!isAborting) {
    isAborting = true;
    print(`panic at ${file ? file : "?"}:${line}:${column}: ${message ? message : "abort"}`);
  }
  unreachable();
}

export function wasmpipe_seed(): f64 {
  random_get(words, 8);
  return load<f64>(words);
}

export class wasmpipe_console {
  static log(message: string = ""): void {
    print(message);
  }

  static warn(message: string = ""): void {
    print(message);
  }

  static error(message: string = ""): void {
    print(message);
  }
}

export function wasmpipe_trace(message: string, count: i32 = 0, a: f64 = 0, b: f64 = 0, c: f64 = 0, d: f64 = 0, e: f64 = 0): void {
  print(`${message} ${[a, b, c, d, e].slice(0, count).join(", ")}`);
}
