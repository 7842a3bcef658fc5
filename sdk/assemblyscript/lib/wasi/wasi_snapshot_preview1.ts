// The compiler takes an import's module from the name of its file.
export declare function fd_write(file: u32, parts: usize, count: u32, written: usize): u32;
export declare function random_get(into: usize, size: u32): u32;
