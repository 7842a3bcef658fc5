// Write wasmpipe filters and outputs in AssemblyScript.
//
// The entry file calls register, and has `export * from "./wasmpipe/exports"`. Its asconfig.json extends the one here.
export { Batch, Event } from "./event";
export { Field, Template } from "./field";
export { call, count, digest, Failure, Level, log, now, readFile, Result, sleep } from "./host";
export { Request, Response, Verdict } from "./http";
export { Option, Options } from "./options";
export { Body, Events, Form, Outgoing, Output, reportLoss, Retry } from "./output";
export { Grok, parseJson, Regex, Status, TimeParser } from "./parse";
export { Column, Filter, Info, Plugin, register, Setup } from "./plugin";
export { Sender } from "./sender";
export { Kind, Value } from "./value";
