// The functions that the host calls.
import { Batch } from "./event";
import { Info, Plugin, registrations, Setup } from "./plugin";
import { Kind, Value, Writer } from "./value";
import { fetchPending, sendEdits, sendValue } from "./wire";

class Configured {
  constructor(
    readonly plugin: Plugin,
    readonly columns: i32,
  ) {}
}

const byHandle: Array<Configured | null> = [];

function describe(info: Info): Value {
  const plugin = new Writer();
  const buffer = new Writer();
  for (let i = 0; i < info.buffer.length; i += 2) buffer.member(info.buffer[i], info.buffer[i + 1]);
  if (info.buffer.length > 0) plugin.member("buffer", buffer.finish(Kind.Object));
  return plugin
    .member("name", info.name)
    .member("kind", info.kind)
    .member("version", info.version)
    .member("summary", info.summary)
    .member("threadsafe", info.threadsafe)
    .member("stdout", info.stdout)
    .member("options", info.options.map<Value>((option) => option.keys.finish(Kind.Object)))
    .finish(Kind.Object);
}

export function wasmpipe_manifest(): void {
  const plugins = registrations.map<Value>((registration) => describe(registration.info));
  const features = registrations.map<string[]>((registration) => registration.info.features).flat();
  if (registrations.some((registration) => registration.info.kind == "output")) features.push("op.parked");
  sendValue(new Writer().member("abi", 1).member("features", features).member("plugins", plugins).finish(Kind.Object));
}

export function wasmpipe_configure(size: i32): i32 {
  const request = fetchPending(size).items();
  const setup = new Setup(request[2]);
  let plugin: Plugin | null = null;
  for (let i = 0; i < registrations.length; i++) {
    const info = registrations[i].info;
    if (info.kind == request[0].toString() && info.name == request[1].toString()) plugin = registrations[i].make(setup);
  }
  if (!plugin) setup.refuse("the module has no such plugin");
  if (setup.refusal) {
    sendValue(Value.of(setup.refusal));
    return -1;
  }
  sendValue(setup.answer());
  return byHandle.push(new Configured(plugin!, setup.columns)) - 1;
}

export function wasmpipe_process(handle: i32, count: i32, size: i32): void {
  const configured = byHandle[handle]!;
  configured.plugin.process(new Batch(count, configured.columns, fetchPending(size)));
  sendEdits();
}

export function wasmpipe_flush(handle: i32, isFinal: i32): void {
  byHandle[handle]!.plugin.flush(new Batch(0, 0, new Value(Kind.Array)), isFinal != 0);
  sendEdits();
}

export function wasmpipe_close(handle: i32): void {
  byHandle[handle]!.plugin.close();
  byHandle[handle] = null;
}
