// The compiler takes an import's module from the name of its file.
export declare function receive(into: usize): void;
export declare function answer(data: usize, size: u32): void;
export declare function call(name: usize, nameSize: u32, request: usize, size: u32): i32;
