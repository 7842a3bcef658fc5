//! What a plugin implements, and the exports that lead to it.

use std::cell::RefCell;
use std::hint::black_box;

use crate::options::OptionSpec;
use crate::value::Object;
use crate::{sys, Batch, Column, Encode, Event, Items, Options, Outgoing, Result, Source, Value};

/// What the manifest says of a plugin, besides its options.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    name: &'static str,
    version: &'static str,
    summary: &'static str,
    threadsafe: bool,
    stdout: bool,
    features: &'static [&'static str],
    buffer: &'static [(&'static str, &'static str)],
}

impl Info {
    /// Describes a plugin that is not threadsafe.
    pub const fn new(name: &'static str, version: &'static str, summary: &'static str) -> Info {
        Info { name, version, summary, threadsafe: false, stdout: false, features: &[], buffer: &[] }
    }

    /// Says that the plugin keeps nothing from one event to the next, so that every worker may have its own instance.
    pub const fn threadsafe(self) -> Info {
        Info { threadsafe: true, ..self }
    }

    /// Lets an output write to standard output.
    pub const fn stdout(self) -> Info {
        Info { stdout: true, ..self }
    }

    /// Names the services that the plugin cannot work without, and `filter.retry` for a filter that retries.
    pub const fn features(self, features: &'static [&'static str]) -> Info {
        Info { features, ..self }
    }

    /// Gives an output a buffer with these settings, unless the operator writes others. Each is written as in a `buffer` block.
    pub const fn buffer(self, buffer: &'static [(&'static str, &'static str)]) -> Info {
        Info { buffer, ..self }
    }
}

/// What filters and outputs have in common. A plugin is dropped when it is no longer needed.
pub trait Plugin: Sized + 'static {
    /// Its entry in the manifest.
    const INFO: Info;
    /// A struct from [`options!`](crate::options), or `()`.
    type Options: Options;

    /// Makes the plugin. An error refuses the pipeline file, with that message.
    fn configure(options: Self::Options, setup: &mut Setup) -> Result<Self>;

    /// After [`Setup::flushes`], is called each second, and a last time before the exit or a reload that replaces the instance.
    fn flush(&mut self, _batch: &Batch, _is_final: bool) {}
}

/// A plugin that edits events. Implement one of the methods.
pub trait Filter: Plugin {
    /// Works on one event.
    fn event(&mut self, _event: Event<'_>) {}

    /// Works on a whole batch.
    fn batch(&mut self, batch: &Batch) {
        // Kept from being inlined, so that a stack trace names it.
        let on_event: fn(&mut Self, Event<'_>) = black_box(Self::event);
        batch.events().for_each(|event| on_event(self, event));
    }
}

/// A plugin that delivers events.
pub trait Output: Plugin {
    /// Delivers a batch, and [reports](crate::Report) on its events.
    fn deliver(&mut self, events: &[Outgoing<'_>]);
}

/// What a plugin tells the host while it is configured.
#[derive(Default)]
pub struct Setup {
    reads: Vec<u8>,
    columns: usize,
    flushes: bool,
    stateful: bool,
    failure_tags: Option<Vec<String>>,
}

impl Setup {
    /// Asks for a field, or a template's text, with every event.
    pub fn read(&mut self, source: &impl Source) -> Column {
        source.encode(&mut self.reads);
        self.columns += 1;
        Column(self.columns - 1)
    }

    /// Asks for [`Plugin::flush`] to be called.
    pub fn flushes(&mut self) {
        self.flushes = true;
    }

    /// Says that with these options the plugin is not threadsafe after all.
    pub fn stateful(&mut self) {
        self.stateful = true;
    }

    /// Makes a failed event get these tags and go on, instead of meeting `on_error`.
    pub fn tag_failures(&mut self, tags: &[&str]) {
        self.failure_tags = Some(tags.iter().map(|&tag| tag.to_owned()).collect());
    }
}

/// Lists the module's plugins, as in `export!(filter MaskIp, output Webhook)`.
#[macro_export]
macro_rules! export {
    ($($kind:ident $plugin:ty),+ $(,)?) => {
        const _: () = {
            use $crate::internal::{self, Registration};
            const PLUGINS: &[Registration] = &[$(Registration::$kind::<$plugin>()),+];

            #[no_mangle]
            extern "C" fn wasmpipe_manifest() {
                internal::manifest(PLUGINS)
            }

            #[no_mangle]
            extern "C" fn wasmpipe_configure(size: usize) -> i32 {
                internal::configure(PLUGINS, size)
            }

            #[no_mangle]
            extern "C" fn wasmpipe_process(handle: usize, count: u32, size: usize) {
                internal::process(handle, count, size)
            }

            #[no_mangle]
            extern "C" fn wasmpipe_flush(handle: usize, is_final: u32) {
                internal::flush(handle, is_final != 0)
            }

            #[no_mangle]
            extern "C" fn wasmpipe_close(handle: usize) {
                internal::close(handle)
            }
        };
    };
}

/// Takes a batch, or a flush that may be final.
type Runner = Box<dyn FnMut(&mut Batch, Option<bool>)>;

#[doc(hidden)]
pub struct Registration {
    info: Info,
    kind: &'static str,
    describe: fn() -> Vec<OptionSpec>,
    start: fn(Value<'_>, &mut Setup) -> Result<Runner>,
}

#[doc(hidden)]
impl Registration {
    pub const fn filter<P: Filter>() -> Registration {
        let start = |options: Value<'_>, setup: &mut Setup| {
            runner(options, setup, |filter: &mut P, batch| black_box(P::batch as fn(&mut P, &Batch))(filter, batch))
        };
        Registration { info: P::INFO, kind: "filter", describe: P::Options::describe, start }
    }

    pub const fn output<P: Output>() -> Registration {
        let start = |options: Value<'_>, setup: &mut Setup| {
            runner(options, setup, |output: &mut P, batch| {
                black_box(P::deliver as fn(&mut P, &[Outgoing<'_>]))(output, &Outgoing::all_of(batch))
            })
        };
        Registration { info: P::INFO, kind: "output", describe: P::Options::describe, start }
    }
}

fn runner<P: Plugin>(options: Value<'_>, setup: &mut Setup, process: fn(&mut P, &mut Batch)) -> Result<Runner> {
    let mut plugin = P::configure(P::Options::read(options)?, setup)?;
    Ok(Box::new(move |batch, flush| match flush {
        Some(is_final) => plugin.flush(batch, is_final),
        None => process(&mut plugin, batch),
    }))
}

impl Encode for Registration {
    fn encode(&self, out: &mut Vec<u8>) {
        let settings: Vec<_> = self.info.buffer.iter().map(|(name, value)| (*name, value as &dyn Encode)).collect();
        Object(&[
            ("name", &self.info.name),
            ("version", &self.info.version),
            ("summary", &self.info.summary),
            ("kind", &self.kind),
            ("threadsafe", &self.info.threadsafe),
            ("stdout", &self.info.stdout),
            ("options", &(self.describe)()),
            ("buffer", &(!settings.is_empty()).then_some(Object(&settings))),
        ])
        .encode(out);
    }
}

struct Configured {
    run: Runner,
    columns: usize,
    batch: Batch,
}

thread_local! {
    /// By handle.
    static CONFIGURED: RefCell<Vec<Option<Configured>>> = const { RefCell::new(Vec::new()) };
}

fn answer(value: impl Encode) {
    let mut encoded = Vec::new();
    value.encode(&mut encoded);
    sys::answer(&encoded);
}

#[doc(hidden)]
pub fn manifest(plugins: &[Registration]) {
    let mut features: Vec<_> = plugins.iter().flat_map(|plugin| plugin.info.features).collect();
    if plugins.iter().any(|plugin| plugin.kind == "output") {
        features.push(&"op.parked");
    }
    answer(Object(&[("abi", &1), ("features", &features), ("plugins", &plugins)]));
}

#[doc(hidden)]
pub fn configure(plugins: &[Registration], size: usize) -> i32 {
    sys::report_panics();
    let mut input = Vec::new();
    sys::receive(&mut input, size);
    let mut values = Items(&input);
    let (kind, name, mut setup) = (values.take_one(), values.take_one(), Setup::default());
    let plugin = plugins.iter().find(|p| kind == Value::String(p.kind) && name == Value::String(p.info.name));
    let run = match plugin.ok_or("the module has no such plugin".into()).and_then(|p| (p.start)(values.take_one(), &mut setup)) {
        Ok(run) => run,
        Err(error) => {
            answer(error.message);
            return -1;
        }
    };
    answer(Object(&[
        ("reads", &Value::Array(Items(&setup.reads))),
        ("flush", &setup.flushes),
        ("threadsafe", &!setup.stateful),
        ("failure_tags", &setup.failure_tags),
    ]));
    CONFIGURED.with_borrow_mut(|all| {
        all.push(Some(Configured { run, columns: setup.columns, batch: Batch::default() }));
        all.len() as i32 - 1
    })
}

fn run(handle: usize, count: u32, size: usize, flush: Option<bool>) {
    CONFIGURED.with_borrow_mut(|all| {
        let plugin = all[handle].as_mut().expect("the plugin is not closed");
        plugin.batch.begin(count, size, plugin.columns);
        (plugin.run)(&mut plugin.batch, flush);
    });
    sys::send_edits();
}

#[doc(hidden)]
pub fn process(handle: usize, count: u32, size: usize) {
    run(handle, count, size, None);
}

#[doc(hidden)]
pub fn flush(handle: usize, is_final: bool) {
    run(handle, 0, 0, Some(is_final));
}

#[doc(hidden)]
pub fn close(handle: usize) {
    CONFIGURED.with_borrow_mut(|all| all[handle] = None);
}
