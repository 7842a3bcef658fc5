//! The module's imports, and the buffer of edits that goes out through them.

use std::cell::RefCell;

#[cfg(target_family = "wasm")]
mod imports {
    #[link(wasm_import_module = "wasmpipe")]
    extern "C" {
        pub fn receive(into: *mut u8);
        pub fn answer(data: *const u8, size: usize);
        pub fn call(name: *const u8, name_size: usize, request: *const u8, size: usize) -> i32;
    }

    #[link(wasm_import_module = "wasi_snapshot_preview1")]
    extern "C" {
        pub fn fd_write(file: u32, vectors: *const usize, count: u32, written: *mut usize) -> u32;
    }
}

/// These let a plugin's own logic be built and tested on any target.
#[cfg(not(target_family = "wasm"))]
mod imports {
    const NO_HOST: &str = "this needs the wasmpipe host: use `wasmpipe test`";

    pub unsafe fn receive(_: *mut u8) {
        panic!("{NO_HOST}")
    }

    pub unsafe fn answer(_: *const u8, _: usize) {
        panic!("{NO_HOST}")
    }

    pub unsafe fn call(_: *const u8, _: usize, _: *const u8, _: usize) -> i32 {
        panic!("{NO_HOST}")
    }

    pub unsafe fn fd_write(_: u32, _: *const usize, _: u32, _: *mut usize) -> u32 {
        panic!("{NO_HOST}")
    }
}

/// More edits than this are sent in mid-call, which bounds the buffer.
const MOST_HELD: usize = 64 << 10;

thread_local! {
    static EDITS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Replaces the contents of `into` with the bytes that the host has pending.
pub fn receive(into: &mut Vec<u8>, size: usize) {
    into.clear();
    into.reserve(size);
    // SAFETY: the host writes exactly the size that it announced.
    unsafe {
        imports::receive(into.as_mut_ptr());
        into.set_len(size);
    }
}

pub fn answer(data: &[u8]) {
    // SAFETY: the host only reads the slice.
    unsafe { imports::answer(data.as_ptr(), data.len()) }
}

#[inline]
pub fn edit(index: u32, op: u8, operands: impl FnOnce(&mut Vec<u8>)) {
    EDITS.with_borrow_mut(|edits| {
        edits.extend_from_slice(&(index << 8 | u32::from(op)).to_le_bytes());
        operands(edits);
        if edits.len() > MOST_HELD {
            answer(edits);
            edits.clear();
        }
    });
}

pub fn send_edits() {
    EDITS.with_borrow_mut(|edits| {
        if !edits.is_empty() {
            answer(edits);
            edits.clear();
        }
    });
}

/// Runs a service, which sees the edits so far. An `Err` holds the failure's values.
pub fn call(service: &str, request: &[u8]) -> Result<Vec<u8>, Vec<u8>> {
    send_edits();
    // SAFETY: the host only reads both slices.
    let size = unsafe { imports::call(service.as_ptr(), service.len(), request.as_ptr(), request.len()) };
    let mut reply = Vec::new();
    receive(&mut reply, if size < 0 { !size } else { size } as usize);
    if size < 0 {
        Err(reply)
    } else {
        Ok(reply)
    }
}

/// Has a panic's message written to standard error, which the host logs with the trap that follows.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let line = format!("{panic}\n").replacen(":\n", ": ", 1);
        // SAFETY: one vector is a pointer and a size.
        unsafe { imports::fd_write(2, [line.as_ptr() as usize, line.len()].as_ptr(), 1, &mut 0) };
    }));
}
